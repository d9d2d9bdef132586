"""Whether a module's forward pass can do nothing that a trace of it would miss.

A trace sees one call. It misses chance, counters, changed weights, and what steers gradients.
"""

import dis
from types import CodeType, FunctionType

import torch
from torch import nn
from torch.nn import functional

LAYERS = (nn.Linear, nn.ReLU, nn.LeakyReLU, nn.Dropout, nn.Identity, nn.Flatten, nn.ModuleList)
KNOWN = (torch, nn, functional, torch.relu, functional.relu, functional.dropout)
ATTRIBUTES = ("functional", "nn", "relu", "dropout", "squeeze", "training")


def is_simple(module: nn.Module) -> bool:
    """Its own code may only call its layers and a few of torch's functions, and store nothing."""
    kind = type(module)
    if "forward" in vars(module) or kind.__call__ is not nn.Module.__call__:
        return False
    if kind in LAYERS or kind.forward is nn.Sequential.forward:
        return True
    forward = kind.forward
    if not isinstance(forward, FunctionType) or forward.__closure__ or forward.__defaults__:
        return False
    return not forward.__kwdefaults__ and all(
        _is_harmless(step, module, forward) for step in dis.get_instructions(forward)
    )


def _is_harmless(step: dis.Instruction, module: nn.Module, forward: FunctionType) -> bool:
    if step.opname == "LOAD_GLOBAL":
        return _is_known(forward.__globals__.get(step.argval))
    if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
        if hasattr(type(module), step.argval) or not hasattr(module, step.argval):
            return step.argval in ATTRIBUTES and not hasattr(type(module), step.argval)
        value = getattr(module, step.argval)
        return isinstance(value, nn.Module | float | int) or _is_known(value)
    stores = step.opname.startswith(("STORE", "DELETE")) and "FAST" not in step.opname
    return not (stores or step.opcode in dis.hasname or isinstance(step.argval, CodeType))


def _is_known(value: object) -> bool:
    return any(value is each for each in KNOWN)
