-- Library functions that can do any amount of work in one step. Each pays before it begins.

local host = ...
local select, type, tonumber, rawget, rawset = select, type, tonumber, rawget, rawset

local BYTES_TO_A_STEP = 32

local function spend(steps)
  -- The next check of the budget ends the loop.
  if steps > 8 and not host.spend(steps) then while true do end end
end

local function size(value) return type(value) == "string" and #value or 1 end
local function count(value) return (tonumber(value) or 0) + 0.0 end
local function length(list) return type(list) == "table" and count(#list) or 0 end

-- Lua's messages call a function what its caller does, so each keeps its name here.
local find, format, gmatch, gsub, pack, rep = string.find, string.format, string.gmatch, string.gsub, string.pack, string.rep
local concat, insert, move, remove, sort, unpack = table.concat, table.insert, table.move, table.remove, table.sort, table.unpack

local function total_size(...)
  local values, total = { ... }, 0
  for index = 1, select("#", ...) do total = total + size(values[index]) end
  return total
end

function string.find(...)
  local text, pattern = ...
  if size(pattern) > 16 then spend(size(text) / BYTES_TO_A_STEP * size(pattern) / 256) end
  return find(...)
end

function string.format(...)
  if select("#", ...) > 16 then spend(total_size(...) / BYTES_TO_A_STEP) end
  return format(...)
end

function string.gsub(...)
  local text, pattern, new, most = ...
  if type(new) == "function" or type(new) == "table" then
    local function paid(...)
      local value
      if type(new) == "table" then value = new[...] else value = new(...) end
      spend(size(value) / BYTES_TO_A_STEP)
      return value
    end
    return gsub(text, pattern, paid, most)
  elseif size(text) * count(size(new)) > 4096 then
    -- Each `%1` may stand for the whole text.
    local _, matches = gsub(text, pattern, "", most)
    spend(size(new) * (count(matches) + (find(new, "%", 1, true) and size(text) or 0)) / BYTES_TO_A_STEP)
  end
  return gsub(...)
end

function string.pack(...)
  for digits in gmatch(..., "%d+") do spend(count(digits) / BYTES_TO_A_STEP) end
  spend(total_size(...) / BYTES_TO_A_STEP)
  return pack(...)
end

function string.rep(...)
  local text, times = ...
  spend(size(text) == 0 and count(times) or size(text) * count(times) / 4096)
  return rep(...)
end

function table.concat(...)
  local list, separator, first, last = ...
  local total = 0
  for index = type(list) == "table" and (tonumber(first) or 1) or 1, tonumber(last) or length(list) do
    if list[index] == nil then break end
    total = total + size(list[index]) + size(separator)
  end
  spend(total / BYTES_TO_A_STEP)
  return concat(...)
end

function table.insert(...)
  local list, position = ...
  if select("#", ...) > 2 then spend(length(list) - count(position)) end
  return insert(...)
end

function table.remove(...)
  local list, position = ...
  if position then spend(length(list) - count(position)) end
  return remove(...)
end

function table.move(...)
  local _, first, last = ...
  spend(count(last) - count(first))
  return move(...)
end

function table.sort(...)
  spend(8 * length((...)))
  return sort(...)
end

function table.unpack(...)
  local list, first, last = ...
  spend((count(last or length(list)) - count(first)) / 4)
  return unpack(...)
end

-- A finalizer would run after the call, outside its budget.
local plain_setmetatable = setmetatable
function setmetatable(object, meta)
  local finalizer = type(meta) == "table" and rawget(meta, "__gc") or nil
  if type(meta) == "table" then rawset(meta, "__gc", nil) end
  plain_setmetatable(object, meta)
  if finalizer then rawset(meta, "__gc", finalizer) end
  return object
end

function collectgarbage() return 0 end
