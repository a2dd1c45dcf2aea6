-- Warns at `module load` of what `libcensus catalog warnings FILE` has written to that file.
-- It reads no database, and a file that is missing or damaged changes nothing. In SitePackage.lua:
--
--     local warn = dofile("PREFIX/share/libcensus/lmod/warn.lua")("/path/to/FILE")
--     require("Hook").register("load", warn)
--
-- A site that has a load hook already calls warn(t) from that.

local most_for_one_module = 3

local function read(path)
    local warnings = {}
    for line in io.lines(path) do
        local name, message = line:match("^([^\t]+)\t(.+)$")
        if name then
            warnings[name] = warnings[name] or {}
            table.insert(warnings[name], message)
        end
    end
    return warnings
end

return function(path)
    local warnings

    local function warn(module)
        if mode() ~= "load" or quiet() then
            return
        end
        warnings = warnings or read(path)
        local messages = warnings[module.modFullName] or {}
        for place = 1, math.min(#messages, most_for_one_module) do
            io.stderr:write("Note: ", messages[place], "\n")
        end
        if #messages > most_for_one_module then
            io.stderr:write("Note: ", module.modFullName, " has ", #messages, " warnings in all.\n")
        end
    end

    return function(module)
        pcall(warn, module)
    end
end
