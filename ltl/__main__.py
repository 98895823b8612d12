"""`python -m ltlkit` runs the `ltlkit` command."""

from runpy import run_module

run_module("ltlkit.cli.main", run_name="__main__")
