"""Masks well-known credential shapes. Every pattern takes time in step with the text."""

import re

from hive_client.text.quoting import plain

MASK = "[masked]"

# Each starts with a literal, which lets `re` skip ahead quickly.
_TOKEN_SHAPES = [
    ("sk-", r"(?=[\w-]{0,60}[0-9A-Z])[\w-]{20,}"),
    ("sk_", r"(?:live|test)_\w{10,}"),
    ("rk_", r"(?:live|test)_\w{10,}"),
    ("whsec_", r"[\w+/=]{20,}"),
    ("gh", r"[pousr]_[A-Za-z0-9]{20,}"),
    ("github_pat_", r"\w{20,}"),
    ("gl", r"(?:pat|rt|dt)-[\w.-]{18,}"),
    ("xox", r"[a-z]-[\w-]{10,}"),
    ("xapp-", r"[\w-]{10,}"),
    ("AKIA", r"[0-9A-Z]{16}"),
    ("ASIA", r"[0-9A-Z]{16}"),
    ("AIza", r"[\w-]{30,}"),
    ("ya29.", r"[\w.-]{20,}"),
    ("GOCSPX-", r"[\w-]{20,}"),
    ("hf_", r"[A-Za-z0-9]{30,}"),
    ("npm_", r"[A-Za-z0-9]{30,}"),
    ("gsk_", r"[A-Za-z0-9]{30,}"),
    ("xai-", r"[A-Za-z0-9]{30,}"),
    ("pypi-", r"AgE[\w-]{20,}"),
    ("hvs.", r"[\w-]{20,}"),
    ("dckr_pat_", r"[\w-]{20,}"),
    ("SG.", r"[\w-]{16,}+\.[\w-]{16,}"),
    ("AGE-SECRET-KEY-", r"\w{20,}"),
    ("eyJ", r"[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"),
]
_TOKENS = [
    (start, re.compile(rf"(?<![A-Za-z0-9])(?<!\w[_-](?=eyJ|SG)){re.escape(start)}{rest}"))
    for start, rest in _TOKEN_SHAPES
]

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{1,50}-----|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,})*)"
)

# A hint that must be in the lower-cased text, and a pattern whose first group is kept.
_IN_CONTEXT = [
    (hint, re.compile(pattern, re.IGNORECASE))
    for hint, pattern in [
        ("://", r"""(://[^\s:/@\[]{0,200}:)(?!\d+[/?#,)"'])[^\s"]{1,500}(?=@[\w\[])"""),
        ("://", r"(://)(?=[a-z_-]{0,200}\d)[\w-]{20,200}(?=@\w)"),
        (
            "=",
            r"([?&](?:key|sig|signature|auth|jwt|x-amz-signature|x-amz-credential|x-goog-signature)=)[\w%+/=.~-]{8,}",
        ),
        ("hooks.slack.com", r"(hooks\.slack\.com/(?:services|workflows)/)[\w/]{20,}"),
        ("/api/webhooks/", r"(/api/webhooks/\d+/)[\w-]{20,}"),
        (
            "authorization",
            r"""(authorization["']?\s{0,3}[:=]\s{0,3}["']?(?:bearer|basic|token|apikey) )[\w+/=.~-]{6,}""",
        ),
        ("bearer ", r"(\bbearer )(?=[\w+/=.~-]{0,60}\d)[\w+/=.~-]{16,}"),
        ("cookie:", r"(cookie: ?[\w.-]{1,100}=)[^\n\"']{8,}"),
        ("password is ", r"""(password is ["'`]?)(?=[^\s\d]{1,60}\d)[^\s"'`]{6,}"""),
        ("curl", r"""((?<=\s)(?:-u|--user)[ =]["']?[^\s:"']{1,100}:)(?!\d+\s|\$)[^\s"']+"""),
        ("--", r"""(--(?:password|token|api-key|secret) ["']?)(?=[^\s"']{0,60}\d)[^\s"'$<-][^\s"']{5,}"""),
    ]
]

_SECRET_NAME = re.compile(
    r"pass(?:word|wd|phrase)|_pass\b|[_;?&]pwd|secret(?:[_-]?key(?:_base)?)?|token|credentials?"
    r"|(?:api|access|private|account|signing|encryption|master)[_-]?key"
)
_ASSIGNED = re.compile(
    r"""(?:\\?["'])?(?P<sign>[ \t]{0,3}(?::=|=>|=(?!=)|:)[ \t]{0,3})"""
    r"""(?:\\?(?P<quote>["'`])(?P<quoted>[^\n]{1,4096}?)\\?(?P=quote)|["'`]?(?P<bare>(?:[^\s"'`&;,]|[&;,](?!\s|$|[\w-]{1,40}=))+))"""
)
_PLACEHOLDER = re.compile(r"\[masked\]|\$[{(]|\$[A-Z_]+$|<.*>$|\{.*\}$|%s$|\*+$|\.{3}|(?i:none|null|true|false)\W*$")
_CODE = re.compile(
    r"[A-Za-z_.]+[(\[]|[a-z_]+(?:\.[A-Za-z_]+)+\W*$|(?:[a-z]+_)*(?:password|token|key)[,)]*$|U?[Ii]nt\d+(?:Array)?\W*$"
)
_ASCII_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")


def mask(text: str) -> str:
    """`plain(text)` with credentials replaced by `[masked]`. Colour codes go first, since they can split a key."""
    text = plain(text)
    if "PRIVATE KEY" in text:
        text = _PRIVATE_KEY.sub(MASK, text)
    for start, pattern in _TOKENS:
        if start in text:
            text = pattern.sub(MASK, text)
    lowered = text.lower()
    for hint, pattern in _IN_CONTEXT:
        if hint in lowered:
            text = pattern.sub(rf"\1{MASK}", text)
    return _mask_assignments(text)


def _mask_assignments(text: str) -> str:
    kept, done = [], 0
    # `str.lower` can change the length of other scripts, and offsets must match.
    lowered = text.lower() if text.isascii() else text.translate(_ASCII_LOWER)
    position = 0
    while name := _SECRET_NAME.search(lowered, position):
        position = name.end()
        if assigned := _ASSIGNED.match(text, position):
            start, end = assigned.span("quoted" if assigned["quoted"] else "bare")
            if _is_secret(text[name.start() : name.end()], assigned):
                kept += [text[done:start], MASK]
                position = done = end
            else:
                position = max(start, end - 200)
    return "".join([*kept, text[done:]])


def _is_secret(name: str, assigned: re.Match[str]) -> bool:
    """Tell `DB_PASSWORD=hunter` from `password: required`, `token = next(lexer)` and `max_token=4096`."""
    value = assigned["quoted"] or assigned["bare"]
    in_environment = name.isupper() and assigned["sign"] == "="
    if _PLACEHOLDER.match(value) or (assigned["bare"] and not in_environment and _CODE.match(value[:200])):
        return False
    literal = bool(assigned["quoted"]) or assigned["sign"] == "="
    if name.lower() == "token":
        return len(value) >= 8 and " " not in value and (literal or not value.rstrip(".:)").isalpha())
    return literal or (len(value) >= 6 and not value.rstrip(".:)").isalpha())
