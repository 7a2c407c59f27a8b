# Fills the man page's template from the program's --help, so that the two cannot differ.
#
#     ROCESCOPE=PROGRAM awk -f from-help.awk TEMPLATE

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return text ~ /^\./ ? "\\&" text : text
}

# An indented row of two columns, or the rest of the second column.
function row(line,    gap) {
    if (line ~ /^       /) {
        sub(/^ +/, "", line)
        return escaped(line) "\n"
    }
    sub(/^ +/, "", line)
    # A long option leaves only one space before its help.
    if (match(line, /^(-., )?--[^ ]+( [^ ]+)?/))
        gap = RLENGTH + 1
    else
        gap = index(line, " ")
    return ".TP\n" term(substr(line, 1, gap - 1)) "\n" row("       " substr(line, gap))
}

function term(text,    value) {
    if (match(text, /--[^ ]+ /)) {
        value = " \\fI" escaped(substr(text, RSTART + RLENGTH)) "\\fR"
        text = substr(text, 1, RSTART + RLENGTH - 2)
    }
    return "\\fB" escaped(text) "\\fR" value
}

function read_help(command, lines,    call, count) {
    call = "\"$ROCESCOPE\" " command " --help"
    while ((call | getline lines[count + 1]) > 0)
        count++
    if (close(call) != 0 || lines[1] !~ /^Usage: rocescope /) {
        print "from-help.awk: " call " gave no help" > "/dev/stderr"
        exit 1
    }
    return count
}

function add_command(name,    lines, count, i, line, heading, usage, text) {
    count = read_help(name, lines)
    usage = substr(lines[1], length("Usage: rocescope " name " ") + 1)
    usage = "\\fBrocescope " name "\\fR " escaped(usage) "\n"
    part["SYNOPSIS"] = part["SYNOPSIS"] usage ".br\n"

    text = ".SH \"ROCESCOPE " toupper(name) "\"\n" usage
    for (i = 2; i <= count; i++) {
        line = lines[i]
        if (line ~ /^[A-Z].*:$/ && lines[i - 1] == "") {
            heading = line
            sub(/( \(.*\))?:$/, "", heading)
            text = text ".SS " heading "\n"
            if (match(line, /\(.*\)/))
                text = text toupper(substr(line, RSTART + 1, 1)) \
                    escaped(substr(line, RSTART + 2, RLENGTH - 3)) ".\n"
        } else if (heading == "Examples") {
            text = text escaped(substr(line, 3)) "\n" (i < count ? ".br\n" : "")
        } else if (line != "") {
            text = text (heading ? row(line) : (lines[i - 1] == "" ? ".PP\n" : "") escaped(line) "\n")
        }
    }
    part["COMMANDS"] = part["COMMANDS"] text
}

BEGIN {
    total = read_help("", overview)
    for (n = 1; n <= total; n++) {
        if (overview[n] !~ /^ /) {
            section = overview[n]
        } else if (section == "Exit status:") {
            part["STATUSES"] = part["STATUSES"] row(overview[n])
        } else if (section == "Commands:") {
            part["SUMMARIES"] = part["SUMMARIES"] row(overview[n])
            split(overview[n], words)
            add_command(words[1])
        }
    }
}

/^%/ {
    printf "%s", part[substr($0, 2)]
    next
}

{ print }
