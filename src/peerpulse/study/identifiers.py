"""Patterns for what identifies a person inside a text. `PROFILE` also works in Polars."""

_NAME = r"[\w.%@:+-]*\w"
_REST = r"""[^\s<>"\])]*[\w/=]"""
_SOCIAL = r"(?:twitter|x|instagram|facebook|linkedin|snapchat|venmo|patreon)\.com|t\.me|wa\.me|paypal\.me"
_MEMBER_PAGES = r"u|users?|members?|profiles?|personal_pages"

PROFILE = (
    rf"(?:https?://|www\.)[a-z0-9.:-]{{1,99}}/(?:[a-z0-9_-]{{1,40}}/){{0,3}}"
    rf"(?:(?:{_MEMBER_PAGES})/\w|@\w|(?:member|memberlist|profile)\.php\?)(?:{_REST})?"
    rf"|(?:https?://|\b)(?:(?:www|m|mobile)\.)?(?:{_SOCIAL})/\w(?:{_REST})?"
    rf"|\b(?:reddit\.com/(?:u/|user/|r/u_)|bsky\.app/profile/|(?:tiktok|youtube)\.com/@){_NAME}"
    rf"|(?:(?:https?://)?(?:[a-z]{{1,4}}\.)?reddit\.com)?/message/compose/?\?to={_REST}"
    r"|\b[a-z0-9-]{1,63}\.bsky\.social\b"
)
EMAIL = r"\b[\w.%+-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,24}\b"
# "@ 8pm", "@8pm" and "@10mg" mean "at".
HANDLE = r"\B@(?:[^\W\d]|\d{1,20}[^\W\d]\w{3}|\d{1,20}_)(?:(?:[\w.-]|\\_){0,100}(?:\w|\\_))?(?:@[\w.-]{1,100}\w)?"
# Where the platform is known, so is what it takes for a mention.
X_HANDLE = r"(?:(?<![a-z0-9_])|(?<=\brt))@[a-z0-9_]{1,30}(?:@[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63}){1,8})?"
SITE_HANDLE = r"(?<![a-z0-9_])@[a-z0-9_][a-z0-9_.-]{0,100}(?:@[\w.-]{1,100}\w|\.[a-z]{2,24}\b)"
DID = r"\bdid:(?:plc:[a-z0-9]{24}|web:[\w.%-]{0,100}\w)"
REDDITOR = r"\bu/(?:[\w-]|\\_){3,20}"  # Markdown puts a backslash before an underscore
# A number needs a country code, a trunk zero or a phone's own grouping: readings and doses have none of these.
PHONE = (
    r"\B\+[1-9]\d{0,2}[ .-]?(?:\(\d{1,4}\)[ .-]?)?\d(?:[ .-]?\d){6,11}\b"
    r"|(?:\b1[ .-])?(?:\([2-9]\d\d\) ?|\b[2-9]\d\d[ .-])[2-9]\d\d[ .-]\d{4}\b"
    r"|(?:\(0[1-9]\d{0,3}\)|\b0[1-9]\d{0,3})[ -]?\d{3,4}[ -]?\d{3,4}\b"
    r"|\b0[1-9](?:[ .]\d\d){4}\b"
)
# Ten bare digits are as often an id or a time, so they count only after a word that announces a number.
CALL_WORD = r"\b(?:call|text|phone|cell|mobile|tel|whatsapp|ring|number)\b[^\d\n]{0,20}"
BARE_PHONE = r"\d{10,11}\b"
# Any other address is matched so that the digits and @ signs inside it are left alone.
ADDRESS = rf"https?://{_REST}"
