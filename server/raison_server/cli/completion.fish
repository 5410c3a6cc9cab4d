function __raison_complete
    set -l line (commandline --current-process --cut-at-cursor | string collect)
    set -l rows (RAISON_COMPLETE=fish-v1 raison "$line" 2>/dev/null)
    switch "$rows[1]"
        case file
            __fish_complete_path (commandline --current-token --cut-at-cursor | string replace --regex -- '^--[^=]*=' '')
        case dir
            __fish_complete_directories (commandline --current-token --cut-at-cursor | string replace --regex -- '^--[^=]*=' '')
        case '*'
            string join -- \n $rows[2..-1]
    end
end

complete --command raison --no-files --arguments '(__raison_complete)'
