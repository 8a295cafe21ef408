# Turns a program's --help into a man page, so that the two cannot differ.
# Variables: page (blindpick-run), summary, version, and see (other pages, separated by spaces).

function roff(text) {
    gsub(/\\/, "\\\\e", text)
    gsub(/-/, "\\-", text)
    return "\\&" text
}

function leave_examples() {
    if (in_examples) print ".fi"
    in_examples = 0
}

NR == 1 {
    printf ".TH %s 1 \"\" \"blindpick %s\"\n", toupper(page), version
    print ".nh\n.ad l\n.SH NAME\n" page " \\- " summary
    print ".SH SYNOPSIS\n" roff(substr($0, length("Usage: ") + 1)) "\n.SH DESCRIPTION"
    next
}

/^$/ {
    leave_examples()
    paragraph = 1
    next
}

paragraph && /^[A-Z][A-Za-z ]*:$/ {
    print ".SH " toupper(substr($0, 1, length($0) - 1))
    in_examples = $0 == "Examples:"
    if (in_examples) print ".nf"
    in_list = 1
    paragraph = 0
    next
}

in_examples {
    print roff(substr($0, 3))
    next
}

# A term, and after a gap of two spaces its meaning.
in_list && /^  [^ ]/ {
    line = substr($0, 3)
    gap = index(line "  ", "  ")
    print ".TP\n\\fB" roff(substr(line, 1, gap - 1)) "\\fR"
    $0 = substr(line, gap)
    paragraph = 0
}

{
    if (paragraph && in_list) print ".SH NOTES"
    else if (paragraph && NR > 3) print ".PP"
    in_list = in_list && !paragraph
    paragraph = 0
    sub(/^ +/, "")
    if ($0 != "") print roff($0)
}

END {
    leave_examples()
    print ".SH SEE ALSO"
    count = split(see, pages, " ")
    for (i = 1; i <= count; i++) print ".BR " pages[i] " (1)" (i < count ? "," : "")
}
