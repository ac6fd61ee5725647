"""html.parser: a whole page of 15 characters."""

from html.parser import HTMLParser

from documented import COMMON

from chef import SymbolicTest


class HtmlParserTest(SymbolicTest):
    expected = COMMON

    def runTest(self) -> None:
        page = self.getString("page", "\0" * 15)
        parser = HTMLParser()
        parser.feed(page)
        parser.close()
