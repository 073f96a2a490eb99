"""Checks the prompts that chat templates give. A control token is shown in «»."""

import re
import resource
import subprocess
import sys
from pathlib import Path

import tiny

TOKENS = tiny.vocabulary("llama3")[0]
TENSORS = tiny.make_tensors(["q8_0"], len(TOKENS), layers=1)
QUESTION = " Hé, you\u00a0\n"

# Each follows the question, which is trimmed. Jinja2 gives the same.
PIECES = {
    "{{ 7 // 2 }} {{ -7 // 2 }} {{ -7 % 3 }} {{ 1 + 2 * 3 }}{{ 8 if 0 }}": "3 -4 2 7",
    "{{ 'a' ~ 1 ~ none ~ true ~ missing }}": "a1NoneTrue",
    """{{ 'b' 'c' + "\\n\\\\" }}""": "bc\n\\",
    "{{ '' or 'x' }}{{ 'y' and 0 }}{{ not 1 == 2 }}{{ 2 not in [2] }}": "x0TrueFalse",
    "{{ 'aéc'[1] }}{{ 'aéc'[::-1] }}{{ [1, 2, 3][-2:] | join('+') }}": "écéa2+3",
    "{{ tools is none }}{{ x is not defined }}{{ x | default('d') }}": "TrueTrued",
    "{{ 'a<>b<>c'.split('<>')[-1].upper() }}{{ 'xax'.strip('x') | capitalize }}": "CA",
    "{{ messages[0].get('name', 'n') }}{{ 'role' in messages[0] }}": "nTrue",
    "{{ messages | selectattr('role', 'equalto', 'user') | list | length }}": "1",
    "{% for k, v in {'a': {'b': 1}}.items() %}{{ k }}{{ v.b }}{% endfor %}": "a1",
    "{% for i in range(9) if i is odd %}{% if i == 3 %}{% continue %}{% elif i > 5 %}"
    "{% break %}{% endif %}{{ loop.index }}:{{ i }} {% endfor %}": "1:1 3:5 ",
    "{% for i in [] %}a{% else %}b{% endfor %}": "b",
    "{% set n = namespace(sum=0) %}{% set a = 0 %}{% for i in (1, 2) %}"
    "{% set a = a + i %}{% set n.sum = n.sum + a %}{% endfor %}"
    "{{ a }} {{ n.sum }}": "0 3",
    "{% macro m(a, b='B') %}{{ a }}{{ b }}{{ i }}{% endmacro %}"
    "{% for i in [1] %}{{ m(1) }}{{ m(2, b=3) }}{% endfor %}": "1B23",
    "{% set t %} x {% endset %}{{ t | trim }}": "x",
    "a \r\n  {% if true %}\r\n b {{- 'c' -}} \n d{# e #}\n  {%+ endif +%}\nf\n": (
        "a \n bcd  \nf"
    ),
}
REFUSED = {
    "{{ raise_exception('Roles must alternate') }}": "it says 'Roles must alternate'",
    "{{ messages | tojson }}": "the filter 'tojson' is not supported",
    "{% include 'other' %}": "'include' is misplaced or not supported",
    "{{ 1.5 }}": "'5' is misplaced",
    "{{ 1 < 2 < 3 }}": "'<' is misplaced",
    "{% if true %}": "'the end' is misplaced",
    "{{ missing.role }}": "a value is undefined",
    "Always the same": "it leaves the question out",
    "{{" + "(" * 5000 + "}}": "nested too deeply",
    "{{ 1" + " + 1" * 5000 + "}}": "nested too deeply",
    "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}": "nested too deeply",
    "{% for i in range(9999) %}{% for j in range(9999) %}a{% endfor %}{% endfor %}": (
        "it takes too long"
    ),
    "{% set n = namespace(t='a') %}{% for i in range(99) %}{% set n.t = n.t + n.t %}"
    "{% endfor %}": "a value is too large",
}
# As Llama 3.2's, it always has a system message, with a date.
DATED = """{{ bos_token }}
{%- set system = messages[0].content if messages[0].role == 'system' %}
<|start_header_id|>Year {{ strftime_now('%Y') if strftime_now is defined }}.
{{- system }}<|eot_id|>
{%- for message in messages if message.role != 'system' %}
### {{ message.role | capitalize }}: {{ message.content | trim + eos_token }}
{%- endfor %}
"""


def run(template, *options, lines=None):
    header = tiny.make_header("llama3", layers=1)
    header["tokenizer.chat_template"] = template
    header["tokenizer.ggml.eos_token_id"] = TOKENS.index(b"<|eot_id|>")
    Path(sys.argv[1]).write_bytes(tiny.serialize(header, TENSORS))
    command = ["llama-sequential", "--model", sys.argv[1], *options]
    return subprocess.run(command, input=lines, capture_output=True, check=False)


def prompt(template, *options, question=QUESTION):
    done = run(template, "--tokenize", "--prompt", question, *options)
    if done.returncode:
        return done.stderr.decode()
    texts = [TOKENS[int(word)] for word in done.stdout.split()]
    marked = [re.sub(rb"<\|(.*)\|>", r"«\1»".encode(), text) for text in texts]
    return b"".join(marked).decode()


def check_conversation():
    """A template may change earlier turns, as this one does. The last answer must
    be that to the whole conversation's text."""
    template = (
        "{% for m in messages if m.role == 'user' %}"
        "{{ m.content | upper if loop.last else m.content }};{% endfor %}"
    )
    logits = Path(sys.argv[1] + ".logits")
    options = ["--max-tokens=1", "--logits", logits]
    run(template, "--interactive", *options, lines=b"one\ntwo\nsix\n")
    talked = logits.read_bytes()
    run(template, "--raw", "--prompt", "one;two;SIX;", *options)
    assert talked[-4 * len(TOKENS) :] == logits.read_bytes() != b""


def main():
    resource.setrlimit(resource.RLIMIT_DATA, (512 << 20, 512 << 20))
    for piece, expected in PIECES.items():
        actual = prompt("{{ messages[0].content | trim }}" + piece)
        assert actual == "«begin_of_text»Hé, you" + expected, (piece, actual)
    for template, cause in REFUSED.items():
        actual = prompt(template)
        assert cause in actual and "use --raw" in actual, (template[:80], actual)
        assert prompt(template, "--raw", question="a") == "«begin_of_text»a"

    for system in ("", "Be kind <|eot_id|>"):
        options = ["--system-prompt", system] if system else []
        actual = prompt(DATED, *options, question="a <|eot_id|> {{ b }}")
        assert re.sub(r"\d{4}", "YYYY", actual) == (
            f"«begin_of_text»«start_header_id»Year YYYY.{system}«eot_id»"
            "### User: a <|eot_id|> {{ b }}«eot_id»"
        ), actual
    actual = prompt("{{ messages[-1].content }}", "--system-prompt", "a")
    assert "no place for --system-prompt" in actual
    check_conversation()


if __name__ == "__main__":
    main()
