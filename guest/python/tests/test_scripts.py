"""Finding a script's tests, and the one message that each broken set-up gives."""

from tests.support import HEADER, ReplayCase, run_test


class Discovery(ReplayCase):
    def test_a_script_with_no_test_class_is_one_test(self) -> None:
        self.write("1 // chef.symbolize(1, 'n')\n", {"n": 0}, {"n": 1}, test="probe")
        self.assertEqual(self.outcomes("location"), ["probe.py:3", None])

    def test_such_a_script_runs_its_main_block(self) -> None:
        for first, then in [("n = chef.symbolize(1)", "n"), ("pass", "chef.symbolize(1)")]:
            source = f"{first}\nif __name__ == '__main__': 1 // {then}\n"
            self.write(source, {"value": 0}, {"value": 1}, test="probe")
            self.assertEqual(self.outcomes("location"), ["probe.py:4", None])

    def test_a_script_with_no_input_is_one_test(self) -> None:
        self.write("exit()\n", {}, test="probe")
        self.assertEqual(self.outcomes("kind"), ["ok"])

    def test_imported_tests_count_when_the_script_has_none(self) -> None:
        (self.folder / "shared.py").write_text(HEADER + run_test("pass"))
        self.write("from shared import T\n", {})
        self.assertEqual(self.outcomes("kind"), ["ok"])
        self.write("from shared import T\nclass Own(T): pass\n", {})
        self.assertEqual(self.setup_error(), "the script has no test named T")

    def test_scripts_as_editors_save_them(self) -> None:
        self.write("", {})
        source = (HEADER + run_test("raise Exception('é')")).replace("\n", "\r\n")
        for saved in [source.encode("utf-8-sig"), f"# coding: latin-1\n{source}".encode("latin-1")]:
            self.script.write_bytes(saved)
            self.assertEqual(self.outcomes("message"), ["é"])

    def test_a_linked_script_imports_from_beside_the_real_one(self) -> None:
        (self.folder / "neighbour.py").write_text("")
        self.write("import neighbour\n" + run_test("pass"), {})
        real, self.script = self.script, self.folder / "elsewhere" / "link.py"
        self.script.parent.mkdir()
        self.script.symlink_to(real)
        self.assertEqual(self.outcomes("kind"), ["ok"])


class SetupErrors(ReplayCase):
    def test_a_missing_script(self) -> None:
        self.write("", {})
        self.script.unlink()
        self.assertRegex(self.setup_error(), r"cannot read the script .*probe\.py: No such file")

    def test_a_missing_module_path(self) -> None:
        self.write(run_test("pass"), {})
        self.module_paths = [self.folder / "absent"]
        self.assertRegex(self.setup_error(), "the module path .*absent does not exist")

    def test_each_cause_is_named(self) -> None:
        (self.folder / "broken.py").write_text("\n1 / 0\n")
        with_set_up = run_test("pass") + "    def setUp(self): "
        cases = {
            "def f(:\n": "probe.py:3: loading probe.py failed with SyntaxError: invalid syntax",
            "import absent\n": "No module named 'absent'; add the folder that holds the module",
            "import broken\n": "ZeroDivisionError: division by zero (raised at broken.py:2)",
            with_set_up + "{}['k']": "probe.py:6: setting up T failed with KeyError: 'k'",
            with_set_up + "os.abort()": "setting up T ended the process with SIGABRT",
            with_set_up + "self.getInt('n', 0)": "probe.py:6: setUp runs concretely",
            run_test("self.getString('s', 'é')"): "probe.py:5: the default of 's' is not ASCII",
            with_set_up + "self.assume(0)": "probe.py:6: an assumption fails before there is any",
            run_test("pass") + "chef.assume(0)": "probe.py:6: an assumption fails before",
            run_test("yield"): "T.runTest must be a plain method",
            run_test("pass") + "    expected = ('x',)": "T.expected must be a tuple of exception",
            "class T(SymbolicTest):\n    def runtest(self): pass": "T has no runTest method",
            "class T(SymbolicTest):\n    def runTest(): pass": "calling T.runTest failed with Type",
        }
        for source, cause in cases.items():
            with self.subTest(cause):
                self.write(source, {})
                self.assertIn(cause, self.setup_error())
