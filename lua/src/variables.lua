-- Slurm keeps a script loaded, so its variables outlast a call. Here each call loads it afresh, and
-- what earlier calls changed comes along as Lua source.

local host = ...
local next, rawequal, rawget, rawset, type = next, rawequal, rawget, rawset, type
local concat, format, sort = table.concat, string.format, table.sort
local getinfo, getupvalue, setupvalue, load = host.debug.getinfo, host.debug.getupvalue, host.debug.setupvalue, load

local LONGEST, DEEPEST = 16384, 6

-- The tables and functions that loading made, numbered, each with its contents as they were then.
local objects, numbers, originals = {}, {}, {}
local built_in = {}
for name, value in next, _G do built_in[name] = value end

local function contents(object)
  local found = {}
  if type(object) == "table" then
    for key, value in next, object do
      if object ~= _G or not rawequal(built_in[key], value) then found[key] = value end
    end
  else
    for index = 1, getinfo(object, "u").nups do
      local _, value = getupvalue(object, index)
      found[index] = value
    end
  end
  return found
end

local function visit(object)
  local kind = type(object)
  local is_own = kind == "table" or (kind == "function" and getinfo(object, "S").source ~= "=host")
  if not is_own or numbers[object] or host.is_lent[object] then return end
  objects[#objects + 1] = object
  numbers[object], originals[#objects] = #objects, contents(object)
  local found, keys = originals[#objects], {}
  for key, value in next, found do
    local holds_more = type(value) == "table" or type(value) == "function"
    if holds_more and type(key) ~= "table" and type(key) ~= "function" then keys[#keys + 1] = key end
  end
  sort(keys, function(one, other) return format("%q", one) < format("%q", other) end)
  for index = 1, #keys do visit(found[keys[index]]) end
end

-- Nil for what can't be written down, such as a new function.
local function source_of(value, depth)
  if numbers[value] then return "objects[" .. numbers[value] .. "]" end
  if host.is_lent[value] then return "nil" end
  local kind = type(value)
  if kind == "function" or kind == "thread" or kind == "userdata" or depth > DEEPEST then return nil end
  if kind ~= "table" then return format("%q", value) end
  if getmetatable(value) then return nil end
  local members, size = {}, 0
  for key, member in next, value do
    key, member = source_of(key, depth + 1), source_of(member, depth + 1)
    if not key or not member or size > LONGEST then return nil end
    members[#members + 1], size = "[" .. key .. "]=" .. member, size + #key + #member
  end
  return "{" .. concat(members, ",") .. "}"
end

local function set(object, key, value)
  if type(object) == "table" then rawset(object, key, value) else setupvalue(object, key, value) end
end

function host.restore_variables(source)
  for _, value in next, built_in do
    if value ~= _G and type(value) == "table" then host.is_lent[value] = true end
  end
  visit(_G)
  load(source, "=host", "t", { objects = objects, set = set })()
end

-- All or nothing: with only a part, a script could take itself for set up when it is not.
function host.changed_variables()
  local lines, size = {}, 0
  for number = 1, #objects do
    local old, new = originals[number], contents(objects[number])
    local keys = {}
    for key in next, old do keys[key] = true end
    for key in next, new do keys[key] = true end
    for key in next, keys do
      if not rawequal(rawget(old, key), rawget(new, key)) then
        local name, value = source_of(key, 0), source_of(new[key], 0)
        if not name or not value or size > LONGEST then return "" end
        lines[#lines + 1], size = format("set(objects[%d],%s,%s)", number, name, value), size + #value + 20
      end
    end
  end
  return concat(lines, "\n")
end
