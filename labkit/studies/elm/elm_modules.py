"""Seeded Elm source text, for the real program to parse."""

import random

_BASIC_TYPES = ("Int", "Float", "String", "Bool", "Char")


def elm_module(seed: int, declarations: int) -> str:
    chance = random.Random(seed)
    makers = (_alias, _custom_type, _function, _function)
    body = (chance.choice(makers)(chance, number) for number in range(declarations))
    return "\n\n".join([f"module Sample{seed} exposing (..)", "import Dict", *body]) + "\n"


def _type(chance: random.Random, depth: int = 2) -> str:
    if depth == 0 or chance.random() < 0.4:
        return chance.choice(_BASIC_TYPES)
    one, other = _type(chance, depth - 1), _type(chance, depth - 1)
    forms = (f"(List {one})", f"(Maybe {one})", f"( {one}, {other} )", f"(Result {one} {other})")
    return chance.choice(forms)


def _alias(chance: random.Random, number: int) -> str:
    fields = (f"field{each} : {_type(chance)}" for each in range(chance.randint(1, 5)))
    return f"type alias Record{number} =\n    {{ {', '.join(fields)} }}"


def _custom_type(chance: random.Random, number: int) -> str:
    cases = (f"Case{number}x{each} {_type(chance)}" for each in range(chance.randint(1, 4)))
    return f"type Choice{number}\n    = " + "\n    | ".join(cases)


def _function(chance: random.Random, number: int) -> str:
    extra, limit = _type(chance), chance.randrange(1000)
    return f"""{{-| Sums what is under {limit}. -}}
total{number} : {extra} -> List Int -> Int
total{number} ignored numbers =
    case List.filter (\\n -> n < {limit}) numbers of
        [] ->
            {chance.randrange(10)}

        first :: rest ->
            first * {chance.randrange(2, 9)} + List.sum rest"""
