"""Which parts of a command, a parameter or a line of output are secrets."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

MASK = re.compile(r"\[secret(?:-\d+)?\]")

# A name that ends so always holds a secret: TOKEN, --db-password, apiKey, PGPASSWORD.
_SECRET_NAME = re.compile(
    r"(?:token|secret|passw(?:or)?d|passphrase|passcode|credentials?|bearer"
    r"|(?:api|access|secret|private|auth|account|licen[cs]e|signing|encryption|master)_?key"
    r"|^pass|(?:db|user|admin|root|smtp|ssh|store|key|proxy)_?pass|^pass(?:in|out)|_pwd"
    r"|(?:^|_)(?:authorization|cookie))(?:_?\d+)?$"
)
# A name with one of these words does if its value looks random: --auth, STRIPE_KEY, TOKEN_PROD.
_SUSPECT_WORDS = frozenset(
    "auth jwt key pass password pat pw pwd secret session sig signature token".split()  # noqa: SIM905
)
_ABOUT_A_SECRET = re.compile(r"^no_|_(?:file|path|dir|url|name|type|id|mode|env|stdin)$")
# Short flags that take a password, in the programs where they do.
_PASSWORD_FLAGS = {
    "login": "-p",  # of docker, podman and the like
    "mongo": "-p",
    "mongosh": "-p",
    "redis-benchmark": "-a",
    "redis-cli": "-a",
    "sshpass": "-p",
    "upload": "-p",  # of cabal and twine
}
_JOINS_ITS_PASSWORD = re.compile(r"mysql\w*|mariadb[\w-]*|sshpass")
_USER_FLAGS = ("-u", "-U", "-a", "-A", "-P", "--user", "--proxy-user", "--auth")

# Each has the secret as its group, or as its whole match.
_SHAPES = [
    r"""://[^\s/:'"]*:([^\s/'"]+)@""",
    r"""://([^\s/:@'"]*\d[^\s/:@'"]{15,}|[^\s/:@'"]{20,})@""",  # a token in the user's place
    r"""(?i:authorization)\\?["']?[:=] *\\?["']?(?:[A-Za-z-]+ +)?+([^\s'"\\]+)""",
    r"""\bBearer +([^\s'"\\]*\d[^\s'"\\]*)""",
    r"""\b(?i:cookie): *([^\s'"=]+=[^\n'"]+)""",
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]+?(?:-----END [A-Z ]*-----|\Z)",
    r"hooks\.slack\.com/services/([\w/]{20,})",
    r"discord(?:app)?\.com/api/webhooks/([\w/-]{20,})",
    r"(?<![A-Za-z0-9])(?:"
    r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}"
    r"|gl(?:pat|dt|rt|cbt|ptt)-[\w-]{16,}"
    r"|(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}"
    r"|AIza[\w-]{30,}|ya29\.[\w-]{20,}"
    r"|xox[a-z]-[\w-]{10,}|xapp-\d-[\w-]{10,}"
    r"|[rs]k_(?:live|test)_\w{10,}|whsec_\w{20,}"
    r"|sk-(?=[\w-]*[A-Z0-9])[\w-]{20,}"
    r"|(?:hf|npm)_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}|dckr_pat_[\w-]{20,}|dop_v1_\w{40,}"
    r"|hvs\.[\w-]{20,}|SG\.[\w-]{20,}\.[\w-]{20,}|AGE-SECRET-KEY-\w{30,}"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
    r")",
]
# Each has a name and its value: a=b among others, a header, and a field of JSON or of source code.
_NAMED = [
    r"""(?<![\w.-])([\w.-]++)=(?=([^\s&;'"]+))""",
    r"""(?<![\w-])(\w++-[\w-]++): *([^\s'"\\]+)""",
    r"""(?<![\w-])([\w-]++)\\?["']? *[:=] *\\?["']([^\s'"\\][^\n'"\\]*)\\?["'](?!\w)""",
]
_NO_SECRET = re.compile(
    r"(?i:true|false|yes|no|on|off|none|null)|\d{1,3}|-|\{\w*\}|\$[A-Z_][A-Z_0-9]*|\$[({].*|`.*"
    r"|(?:\.\.?|~)/.*|"
)
_MOST_NESTING = 4


def secrets_in(value: object) -> Iterator[str]:
    """In a command line, a list of its words, or any JSON value that holds those."""
    if isinstance(value, str):
        yield from filter(_can_be_secret, _in_line(value, _MOST_NESTING))
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from secrets_in(name)
            yield from named_secret(name, item)
            yield from secrets_in(item)
    elif isinstance(value, list | tuple):
        if all(isinstance(item, str) for item in value):
            yield from filter(_can_be_secret, _in_words(value, _MOST_NESTING))
        else:
            for item in value:
                yield from secrets_in(item)


def named_secret(name: object, value: object) -> list[str]:
    """The value of a parameter that is itself called `token` or the like."""
    is_text = isinstance(value, str | int) and re.fullmatch(r"[\w.-]+", str(name))
    is_secret = is_text and _holds_secret(str(name), str(value)) and _can_be_secret(str(value))
    return [str(value)] if is_secret else []


def secret_variables(text: str) -> list[str]:
    """Those that a script reads as `$TOKEN`, and that its shell may echo."""
    names = re.findall(r"\$\{?([A-Za-z_]\w*)", text)
    return [secret for name in names for secret in named_secret(name, os.environ.get(name, ""))]


def _in_line(line: str, depth: int) -> Iterator[str]:
    words = _split(line)
    if depth and words != [line]:
        yield from _in_words(words, depth - 1)
    else:
        yield from _by_pattern(line, _NAMED)
    yield from _by_pattern(line, _SHAPES)


def _in_words(words: Sequence[str], depth: int) -> Iterator[str]:
    programs = {os.path.basename(word) for word in words}
    password_flags = {_PASSWORD_FLAGS[name] for name in programs & _PASSWORD_FLAGS.keys()}
    joins_password = any(map(_JOINS_ITS_PASSWORD.fullmatch, programs))
    for before, word in pairwise(["", *words]):
        is_script = bool(re.fullmatch(r"-[a-z]*c", before))
        name, equals, rest = word.partition("=")
        if re.fullmatch(r"--?[\w.-]+", before) and not word.startswith("-"):
            if before in password_flags or _holds_secret(before, word):
                yield word
            elif before in _USER_FLAGS:
                yield from _password_of(word)
        elif joins_password and word.startswith("-p"):
            yield word[2:]
        elif name in _USER_FLAGS:
            yield from _password_of(rest)
        if not is_script and re.fullmatch(r"[\w.-]+", name) and _holds_secret(name, rest):
            yield rest.partition(" -")[0]  # all of it, though it has spaces or quotes
        elif equals and " " in rest and " " not in name:
            yield from _in_line(rest, depth)  # such as --server='prog --token x'
        yield from _by_pattern(word, _NAMED[1:])
        yield from _in_line(word, depth)


def _by_pattern(text: str, patterns: Sequence[str]) -> Iterator[str]:
    for pattern in patterns:
        for found in re.finditer(pattern, text):
            if found.re.groups < 2 or _holds_secret(found[1], found[2]):
                yield found[found.re.groups]


def _password_of(login: str) -> list[str]:
    """Of `ann:password`, and not of `1000:1000` or an address."""
    found = re.fullmatch(r"[\w.@-]*:(?!//|\d{1,5}$)(.+)", login)
    return [found[1]] if found else []


def _split(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|<>")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return list(lexer)
    except ValueError:  # a quote is left open
        return [word.strip("'\"") for word in line.split()]


def _holds_secret(name: str, value: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name.lstrip("-")).lower()
    if _ABOUT_A_SECRET.search(words):
        return False
    if _SECRET_NAME.search(words) or name.endswith("_PASS") or name == "Pwd":
        return True
    is_random = len(value) >= 7 and re.search(r"\d", value) and re.search("[A-Za-z]", value)
    is_file_or_list = re.search(r"^/|\.[a-z]{1,5}$|[, ]", value)
    return bool(is_random and not is_file_or_list and _SUSPECT_WORDS.intersection(words.split("_")))


def _can_be_secret(value: str) -> bool:
    is_path = os.path.isabs(value) and os.path.exists(value)
    return not (_NO_SECRET.fullmatch(value) or MASK.search(value) or is_path)
