"""The Lark grammar that defines the syntax of formulas."""

from pathlib import Path

SOURCE = Path(__file__).with_name("ltl.lark")
