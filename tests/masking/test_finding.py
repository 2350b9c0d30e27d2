"""What is masked in a command, and what is left alone. Every secret here is made up."""

import html
import json
import shlex

import pytest

from labkit.masking.secrets import Secrets

TAIL = "0123456789abcdefABCDEF0123456789abcd"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("env TOKEN={} prog", "abc"),
        ("env GITHUB_TOKEN={} prog -A64m", "made-up-1"),
        ("env PGPASSWORD={} psql", "swordfish"),
        ("env AWS_SECRET_ACCESS_KEY={} aws", "wJal/rXU+tnFEMI=="),
        ("env DB_PASS={} prog", "swordfish"),
        ("env STRIPE_KEY={} prog", "a1b2c3d4e5"),
        ("env TOKEN='{}' prog", "two words"),
        ("env 'TOKEN={}' prog", "two; (odd) words"),
        ("prog --password {} --verbose", "x"),
        ("prog --password={}", "default"),
        ("prog --password {}", "123456"),
        ("prog --api-key {}", "made-up"),
        ("prog --clientSecret={}", "made-up"),
        ("ghc -DAPI_KEY={} -O2", "made-up"),
        ("curl -H 'Authorization: Bearer {}' localhost", "swordfish"),
        ("curl -H 'authorization: {}' localhost", "swordfish"),
        ("curl '--header=Authorization: Basic {}' localhost", "YW5uOnB3=="),
        ("curl -H 'X-Api-Key: {}' localhost", "swordfish"),
        ("curl -H 'Cookie: {}' localhost", "id=1; session=made-up"),
        ("curl -u ann:{} localhost", "swordfish"),
        ("curl https://ann:{}@example.org/a", "p@ss:w0rd"),
        ("curl redis://:{}@localhost", "swordfish"),
        ("curl 'https://example.org/?a=1&access_token={}&b=2'", "made-up"),
        ("""curl -d '{{"user": "ann", "password": "{}"}}' localhost""", "two words"),
        ("psql 'host=db password={} user=ann'", "swordfish"),
        ("prog 'Server=db;Pwd={};Uid=ann'", "swordfish"),
        ("mysql -uann -p{} shop", "swordfish"),
        ("sshpass -p {} ssh db", "swordfish"),
        ("sh -c 'TOKEN={} prog | wc'", "made-up"),
        ("sh -c 'export TOKEN={}; prog'", "swordfish"),
        ("sh -c 'prog --password \"{}\" >out'", "two words"),
        ("bash -lc \"sh -c 'prog --token {}'\"", "swordfish"),
        ("prog --token {} 'left open", "made-up"),
        ("git clone https://{}@example.org/a.git", TAIL),
        *(("prog {}", start + TAIL) for start in ("ghp_", "glpat-", "xoxb-", "sk-ant-", "hf_")),
        ("prog {}", "AKIA" + TAIL[:16].upper()),
        ("prog {}", f"eyJ{TAIL}.eyJ{TAIL}.{TAIL}"),
    ],
)
def test_a_secret_is_masked_and_nothing_else_is(template, secret):
    command, masked = template.format(secret), template.format("[secret-1]")
    assert Secrets(command).mask(command) == masked
    assert Secrets({"commands": [command]}).masked([command]) == [masked]
    assert not Secrets(masked)


@pytest.mark.parametrize(
    "command",
    [
        "prog --max-tokens=5 --max-tokens 50000 --tokens=words --tokenizer bpe +RTS -A64m -N2",
        "prog --token-file secrets.txt --password-stdin --no-password db --token=1",
        "sort --key=2,2 --sort-key name -k 3 --key=server1.pem",
        "env PWD=/tmp USE_TOKEN=true KEY=left MONKEY=banana1 prog --credentials ./key.json",
        "prog --first-pass inline --bypass cache --passes=inline2000 --author ann",
        "sh -c 'TOKEN=$TOKEN curl -H \"Authorization: Bearer ${TOKEN}\" localhost:{port}'",
        "docker run -u 1000:1000 -p 8080:80 image",
        "git clone ssh://git@example.org:22/a.git https://example.org:8080/a@b",
        "git show 73f89d1c0ffee73f89d1c0ffee73f89d1c0ffee00 task-list-of-the-day-and-more",
        "mkdir -p token && ghc -O2 -fplugin-opt=Lexer:token Token.hs",
    ],
)
def test_ordinary_arguments_are_left_alone(command):
    assert list(Secrets(command, shlex.split(command))) == []


def test_words_and_parameters_are_masked_by_what_comes_before_them():
    given = {"command": ["prog", "--password", "x"], "api_key": "plain", "name": "x", "rounds": 3}
    assert Secrets(given).masked(given) == given | {
        "command": ["prog", "--password", "[secret-1]"],
        "api_key": "[secret-2]",
    }


def test_a_plain_word_is_masked_only_where_it_is_the_secret():
    secrets = Secrets("prog --password default")
    assert secrets.mask("the default") == "the default"
    assert secrets.mask_output("bad password default") == "bad password [secret-1]"


@pytest.mark.parametrize("quote", [shlex.quote, json.dumps, repr, html.escape])
def test_no_quoting_hides_a_secret(quote):
    command = shlex.join(["prog", "--password", "ab'cd\"é<f\\gh"])
    assert "[secret-1]" in Secrets(command).mask(quote(command))


def test_output_loses_secrets_that_are_cut_short_or_were_in_no_argument(monkeypatch):
    monkeypatch.setenv("MADE_UP_TOKEN", "swordfish")
    secrets = Secrets(f"sh -c 'prog --token {TAIL} $MADE_UP_TOKEN'")
    printed = f"{TAIL[:9]}\n[...]\n{TAIL[-9:]} swordfish\n> Authorization: Bearer a1b2c3d4\n"
    assert secrets.mask_output(printed) == (
        "[secret]\n[...]\n[secret] [secret]\n> Authorization: Bearer [secret]\n"
    )
    usage = "Main.hs:3: unexpected token: where\n  --password   the password\n  --token TOKEN"
    assert secrets.mask_output(usage) == usage
