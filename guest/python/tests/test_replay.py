"""Replay gives each test its recorded inputs and writes down how it ended."""

from tests.support import ReplayCase, run_test


class Outcomes(ReplayCase):
    def test_an_exception_has_its_type_message_and_innermost_place(self) -> None:
        package = self.folder / "vendor" / "pkg"
        package.mkdir(parents=True)
        (package / "mod.py").write_text("def last(s):\n    return s[-1]\n")
        self.module_paths = [package.parent]
        body = "from pkg.mod import last\nprint(last(self.getString('s', 'x', max_size=1)))"
        self.write(run_test(body), {"s": "a"}, {"s": ""})
        failure = {
            "kind": "exception",
            "type": "IndexError",
            "message": "string index out of range",
            "location": "pkg/mod.py:2",
        }
        self.assertEqual(
            self.replay(),
            [
                {"id": 0, "outcome": {"kind": "ok"}, "finding": False},
                {"id": 1, "outcome": failure, "finding": True},
            ],
        )

    def test_an_expected_exception_is_no_finding(self) -> None:
        source = run_test("raise [KeyError, OSError][self.getInt('n', 0)]")
        self.write(source + "    expected = (LookupError,)\n", {"n": 0}, {"n": 1})
        self.assertEqual([result["finding"] for result in self.replay()], [False, True])

    def test_a_warm_up_has_the_defaults_and_runs_only_if_asked_for(self) -> None:
        source = run_test("self.seen.append(self.getInt('n', 7))\nraise KeyError(self.seen)")
        for warm_up, seen in (False, ["[1]", "[2]"]), (True, ["[7, 1]", "[7, 2]"]):
            self.write(f"{source}    seen, warm_up = [], {warm_up}\n", {"n": 1}, {"n": 2})
            self.assertEqual(self.outcomes("message"), seen)

    def test_exits_crashes_and_hangs(self) -> None:
        self.timeout = 1
        actions = ["sys.exit()", "sys.exit(0)", "sys.exit(3)", "os._exit(4)", "os.abort()"]
        actions += ["os.kill(os.getpid(), 11)", "while 1: pass", "os.closerange(0, 99)"]
        body = "exec(self.getString('action', '', max_size=99))"
        self.write(run_test(body), *({"action": action} for action in actions))
        seen = [(r["outcome"], r["finding"]) for r in self.replay()]
        exit_3 = {"type": "SystemExit", "message": "3", "location": "<string>:1"}
        self.assertEqual(
            seen,
            [
                ({"kind": "ok"}, False),
                ({"kind": "ok"}, False),
                ({"kind": "exception", **exit_3}, True),
                ({"kind": "ok", "status": 4}, False),
                ({"kind": "crash", "type": "SIGABRT"}, True),
                ({"kind": "crash", "type": "SIGSEGV"}, True),
                ({"kind": "hang"}, True),
                ({"kind": "ok"}, False),
            ],
        )

    def test_running_out_of_stack_or_of_the_engines_memory(self) -> None:
        body = "f = lambda: f()\nbytes(self.getInt('n', 0)) and f()"
        self.write(run_test(body), {"n": 0}, {"n": 1}, {"n": 2**30})
        self.assertEqual(self.outcomes("type"), [None, "RecursionError", "MemoryError"])

    def test_messages_that_are_hard_to_print(self) -> None:
        body = """
            class Mute(Exception):
                def __str__(self): raise TypeError
            raise Mute if self.getInt('n', 0) else ValueError('\\ud800é')
        """
        self.write(run_test(body), {"n": 1}, {"n": 0})
        self.assertEqual(self.outcomes("message"), ["<unprintable>", "\\ud800é"])


class Inputs(ReplayCase):
    def test_each_kind_and_a_repeated_name(self) -> None:
        body = """
            values = [self.getInt('n', 0), self.getInt('n', 0, 2**70), self.getBytes('b', b'..')]
            raise Exception(ascii([*values, self.getString('s', '.', ascii=False)]))
        """
        self.write(run_test(body), {"n": -1, "n#2": 2**70, "b": {"bytes": "00ff"}, "s": "\ud800"})
        self.assertEqual(self.outcomes("message"), [rf"[-1, {2**70}, b'\x00\xff', '\ud800']"])

    def test_inputs_that_do_not_fit(self) -> None:
        body = "try: self.assume(self.getString('s', 'x') != 'n')\nexcept BaseException: pass"
        self.write(run_test(body), {"s": "n"}, {"s": "xx"}, {"s": "é"}, {"s": 1}, {}, {"s": "y"})
        self.assertEqual(self.outcomes("kind"), ["assumption"] * 5 + ["ok"])

    def test_a_crashed_path_may_lack_an_input(self) -> None:
        self.write(run_test("assert self.getInt('n', 7) == 7"), {}, outcome={"kind": "crash"})
        self.assertEqual(self.outcomes("kind"), ["ok"])

    def test_only_the_last_line_may_be_torn(self) -> None:
        self.write(run_test("pass"), {})
        whole = self.tests.read_text()
        self.tests.write_text(whole + whole[:9])
        self.assertEqual(self.outcomes("kind"), ["ok"])
        self.tests.write_text(whole[:9] + "\n" + whole)
        self.assertIn("line 1 is not a test", self.setup_error())


class Isolation(ReplayCase):
    def test_set_up_runs_once_and_tests_share_nothing(self) -> None:
        source = """
            import random
            class T(SymbolicTest):
                def setUp(self):
                    with open(__file__ + '.log', 'a') as log: log.write('setUp')
                    random.seed(1)
                    self.seen = []
                def runTest(self):
                    self.seen.append(random.randrange(10**9))
                    raise Exception(self.seen)
            class Unused(T):
                def setUp(self): raise OSError
            if __name__ == '__main__': raise OSError
        """
        self.write(source, {}, {}, {})
        messages = self.outcomes("message")
        self.assertEqual(messages, [messages[0]] * 3)
        self.assertEqual((self.folder / "probe.py.log").read_text(), "setUp")

    def test_replay_does_not_shadow_the_users_modules(self) -> None:
        (self.folder / "json.py").write_text("MINE = True\n")
        self.write(run_test("import json\nassert json.MINE"), {})
        self.assertEqual(self.outcomes("kind"), ["ok"])
