# Completion of berth for fish.

function __berth_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l token (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex -- '^~/' $HOME/ $words[1])
    command --query $program; or return
    # berth needs only enough of the last word to tell what is meant; fish does the matching.
    set -l typed (string unescape -- "$token" | string match --regex -- '^(?:-.*[=,]|.*[,/]|[-.~])')
    set -l answer ($program __complete fish $words[2..] "$typed" 2>/dev/null </dev/null)
    switch "$answer[1]"
        case files
            # fish offers files to a command that it knows nothing of.
            complete --do-complete "__berth_takes_files $token"
        case folders
            complete --do-complete "__berth_takes_files $token" | string match -- '*/'
        case values
            string join \n -- $answer[2..]
    end
end

complete --command berth --erase
complete --command berth --no-files --arguments '(__berth_complete)'
