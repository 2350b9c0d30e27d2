"""The secrets of one run, each with a mask of its own, so that names which differ still do."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from typing import Any

from labkit.errors import LabkitError
from labkit.masking.finding import MASK, named_secret, secret_variables, secrets_in

_UNNUMBERED = "[secret]"
# Of a secret that was cut short, as by pandas or a limit on stderr, so much is still recognised.
_SHORTEST_PART = 6
_LONGEST_LINE_SEARCHED = 4096
# What a quote becomes when it is quoted, again and again.
_QUOTES = r"""(?:['"\\]|&#x27;|&#3[49];|&quot;|%2[27]){1,60}?"""
_CUT = re.compile(r"([^\s'\"=:]*)(\n\[\.\.\.\]\n|\.\.\.|…)([^\s'\"]*)")


class Secrets:
    """Found in `sources`, which are JSON values, and numbered in the order of finding."""

    def __init__(self, *sources: object) -> None:
        self._sources = sources
        text = repr(sources)
        taken = set(MASK.findall(text))
        masks = (mask for number in count(1) if (mask := f"[secret-{number}]") not in taken)
        found = dict.fromkeys(secret for source in sources for secret in secrets_in(source))
        self._masks = dict(zip(found, masks, strict=False))
        self._from_environment = secret_variables(text)

    def plus(self, *sources: object) -> "Secrets":
        return Secrets(*self._sources, *sources)

    def __bool__(self) -> bool:
        return bool(self._masks or self._from_environment)

    def __iter__(self) -> Iterator[str]:
        return iter(self._masks)

    def mask(self, text: str, *, written_from: object = None) -> str:
        """In a command, a name or any text of labkit's own. It may spell out a JSON value."""
        return self._replace(text, self._within(written_from or text))

    def masked(self, value: Any) -> Any:
        """`mask` throughout a JSON value."""
        if not self._masks:
            return value
        if isinstance(value, str):
            return self.mask(value)
        if isinstance(value, Mapping):
            return {self.masked(name): self._field(name, item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            if all(isinstance(item, str) for item in value):
                due = self._within(value)
                return [self._replace(word, due) for word in value]
            return [self.masked(item) for item in value]
        return value

    def mask_known(self, text: str) -> str:
        """Wherever one stands, even if it is a plain word."""
        return self._replace(text, [*self._masks, *self._from_environment])

    def mask_output(self, text: str) -> str:
        """In what a program printed, which may hold a secret alone, or one that it read itself."""
        text = self.mask_known(text)
        lines = (line[:_LONGEST_LINE_SEARCHED] for line in text.splitlines())
        # In prose, "token" and "--password" are often followed by a plain word.
        others = (secret for line in lines for secret in secrets_in(line) if _stands_out(secret))
        keys = re.findall(r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*", text)
        return self._replace(text, [*keys, *others])

    @contextmanager
    def masking_errors(self) -> Iterator[None]:
        try:
            yield
        except LabkitError as error:
            first, newline, printed = str(error).partition("\n")
            masked = self.mask(first) + newline + self.mask_output(printed)
            if masked == str(error):
                raise
            error.args = (masked,)
            raise error from None

    def _field(self, name: object, value: object) -> Any:
        for secret in named_secret(name, value):
            return self._masks.get(secret, value)
        return self.masked(value)

    def _within(self, value: object) -> list[str]:
        """A password such as `default` is masked only in a text that uses it as one."""
        plain = (each for each in self._masks if not _stands_out(each))
        is_met = any(re.search(_written(each), str(value)) for each in plain)
        used = set(secrets_in(value)) if is_met else set()
        return [
            secret
            for secret in self._masks
            if _stands_out(secret) or any(each.startswith(secret) for each in used)
        ]

    def _replace(self, text: str, secrets: Iterable[str]) -> str:
        longest_first = sorted(set(secrets), key=lambda secret: (-len(secret), secret))
        if not longest_first:
            return text
        masks = [self._masks.get(secret, _UNNUMBERED) for secret in longest_first]
        pattern = "|".join([*(f"({_written(each)})" for each in longest_first), MASK.pattern])
        text = re.sub(pattern, lambda at: masks[at.lastindex - 1] if at.lastindex else at[0], text)
        if "..." in text or "…" in text:
            text = _CUT.sub(lambda cut: _without_parts(cut, longest_first), text)
        return text


def _stands_out(secret: str) -> bool:
    """Whether it can be nothing else, wherever it is."""
    is_word_or_number = re.fullmatch(r"[A-Za-z][a-z]*|[A-Z]+|[\d.]+", secret)
    return len(secret) >= (12 if is_word_or_number else 6)


@lru_cache(maxsize=256)
def _written(secret: str) -> str:
    """A pattern for it as a shell, JSON, Python, HTML or an address may have quoted it."""
    pattern = _QUOTES.join("".join(map(_letter, part)) for part in re.split("['\"]+", secret))
    if _stands_out(secret):
        return pattern
    return rf"(?:(?<![\w-])|(?<=\s-p)|(?<=^-p)){pattern}(?![\w=])"


def _letter(letter: str) -> str:
    if letter.isascii() and letter.isalnum():
        return letter
    in_address = "".join(f"%{byte:02X}" for byte in letter.encode(errors="replace"))
    in_json = "n" if letter == "\n" else f"u{ord(letter):04x}"
    forms = [html.escape(letter), f"&#{ord(letter)};", in_address, letter]
    plain = "|".join(map(re.escape, forms))
    return rf"(?:\\*(?:{plain})|\\+{in_json})"


def _without_parts(cut: re.Match[str], secrets: list[str]) -> str:
    before, mark, after = cut.groups()
    for secret in secrets:
        start = before.rfind(secret[:_SHORTEST_PART]) if len(secret) > _SHORTEST_PART else -1
        if start >= 0 and secret.startswith(before[start:]):
            before = before[:start] + _UNNUMBERED
        end = after.find(secret[-_SHORTEST_PART:]) + _SHORTEST_PART
        if end >= _SHORTEST_PART < len(secret) and secret.endswith(after[:end]):
            after = _UNNUMBERED + after[end:]
    return before + mark + after
