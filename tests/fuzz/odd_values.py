"""Swapping one value for another in JSON text, which changed bytes seldom leave whole."""

import re

_SCALAR = re.compile(rb'"(?:[^"\\]|\\.)*"|-?\d[\d.]*|true|false|null')
_CONTAINER = re.compile(rb"\[[^][]*\]|\{[^{}]*\}")
ODD = [
    *b'null true 0 -1 2 1.5 1e999 NaN "" "x" "\\ud800" "\\u0000" "a{99999999999}"'.split(),
    *b'[] {} [[]] [null] [{}] {"":[]}'.split(),
    b'" "',
    b"9" * 400,
    b"9" * 5000,
    b"[" * 300 + b"]" * 300,
    b"[" * 3000 + b"]" * 3000,
]


def values_in(content):
    return [*_SCALAR.finditer(content), *_CONTAINER.finditer(content)]


def swapped(old, new):
    return old.string[: old.start()] + new + old.string[old.end() :]
