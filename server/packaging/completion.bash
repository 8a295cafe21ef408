# shellcheck shell=bash
# Completion for blindpick and its daemons. It reads their --help, so it is never out of date.

_blindpick() {
    local word=${COMP_WORDS[COMP_CWORD]} asked=("${COMP_WORDS[0]}") words=
    if [[ ${COMP_WORDS[0]##*/} == blindpick ]] && ((COMP_CWORD > 1)); then
        asked+=("${COMP_WORDS[1]}")
    fi
    if [[ $word == -* ]]; then
        words=$("${asked[@]}" --help 2>/dev/null | sed -n 's/^  \(--[a-z{,}-]*\).*/\1/p')
    elif [[ ${COMP_WORDS[0]##*/} == blindpick ]] && ((COMP_CWORD == 1)); then
        words=$("${asked[@]}" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z][a-z]*\) .*/\1/p')
    fi
    # compgen expands the braces of an option that several files have.
    # With no match, the shell falls back on file names.
    # shellcheck disable=SC2207 # the words have no spaces, and zsh has no mapfile
    COMPREPLY=($(compgen -W "$words" -- "$word"))
}

complete -o default -F _blindpick blindpick blindpick-sampler blindpick-recommender
