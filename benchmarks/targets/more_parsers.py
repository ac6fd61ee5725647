"""Six more parsers of the standard library, for longer inputs than those of `parsers.py`."""

import email._header_value_parser
import http.cookies
import io
import ipaddress
import re._parser
import tokenize
import urllib.parse

LENGTH = {
    "regex_parse": 16,
    "address_list": 16,
    "url_query": 16,
    "ip_network": 16,
    "cookie_load": 16,
    "python_tokens": 16,
}


def regex_parse(s):
    re._parser.parse(s)


def address_list(s):
    email._header_value_parser.get_address_list(s)


def url_query(s):
    # `urlsplit` remembers its results, which would hide its paths from the count.
    parts = urllib.parse.urlsplit.__wrapped__(s)
    urllib.parse.parse_qsl(parts.query)
    return parts.hostname, parts.port


def ip_network(s):
    ipaddress.ip_network(s, strict=False)


def cookie_load(s):
    http.cookies.SimpleCookie().load(s)


def python_tokens(s):
    for _ in tokenize.generate_tokens(io.StringIO(s).readline):
        pass
