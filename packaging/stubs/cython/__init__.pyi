# Cython ships no types for its `cython` module, and leaves the kernels' decorators untyped.
from contextlib import AbstractContextManager
from typing import Any

class _Marker(AbstractContextManager[None]):
    def __call__[Function](self, function: Function) -> Function: ...
    def __exit__(self, *details: object) -> None: ...

compiled: bool
cclass: _Marker
ccall: _Marker
cfunc: _Marker
final: _Marker
gil: _Marker
inline: _Marker
nogil: _Marker

def exceptval(value: object = ..., *, check: bool = ...) -> _Marker: ...
def cdivision(on: bool) -> _Marker: ...
def __getattr__(name: str) -> Any: ...
