"""The pytest plugin of chef-x86, and the support files of the tests that it exports."""
