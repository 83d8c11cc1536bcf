-- Files and modules, as far as the call has them.

local host = ...
local call = host.call
local error, select, tonumber, type = error, select, tonumber, type
local find, gsub, match, sub = string.find, string.gsub, string.match, string.sub
local getinfo, plain_load = debug.getinfo, load

host.missing = {}

-- The innermost line of the script's own that is running.
function host.place()
  for level = 2, 40 do
    local frame = getinfo(level, "Sl")
    if not frame then return nil end
    local file = match(frame.source, "^@/etc/slurm/(.*)")
    if file then return { file, frame.currentline } end
  end
end

local function miss(kind, name)
  if #host.missing < 16 then
    host.missing[#host.missing + 1] = { kind = kind, name = sub(name, 1, 200), place = host.place() }
  end
end

-- The file with the longest name that the path ends in.
local function file_at(path)
  while path and not call.files[path] do path = match(path, "/(.*)") end
  return path, call.files[path]
end

function load(chunk, name, _, ...) return plain_load(chunk, name, "t", ...) end

function loadfile(path, _, ...)
  local name, text = file_at(path)
  if not name then
    miss("file", path or "stdin")
    return nil, "cannot open " .. (path or "stdin")
  end
  local chunk, fault = plain_load(gsub(text, "^#[^\n]*", ""), "@/etc/slurm/" .. name, "t", ...)
  host.excuse_growth()
  return chunk, fault
end
host.loadfile = loadfile

function dofile(path)
  local chunk, fault = host.loadfile(path)
  return (chunk or error(fault, 0))()
end

local loaded = {}
package = { path = "/etc/slurm/?.lua", cpath = "", config = "/\n;\n?\n!\n-\n", loaded = loaded, preload = {} }
local preload = package.preload

function require(name)
  if loaded[name] then return loaded[name] end
  local stem = gsub(name, "%.", "/")
  local path = file_at(stem .. "/init.lua") or file_at(stem .. ".lua")
  if not path and not preload[name] then
    miss("module", name)
    error("module '" .. name .. "' not found", 2)
  end
  local chunk, fault = preload[name], nil
  if not chunk then chunk, fault = host.loadfile(path) end
  local module = (chunk or error(fault, 0))(name, path)
  if module ~= nil then loaded[name] = module elseif loaded[name] == nil then loaded[name] = true end
  return loaded[name]
end

-- What is written to a file is dropped.
local function open_text(text)
  local file, at = {}, 1
  local function take(form)
    local kind = type(form) == "string" and match(form, "^%*?(.)")
    local from, last = at, #text
    if kind == "n" then
      local digits, after = match(text, "^%s*([%w.+-]+)()", at)
      at = after or at
      return tonumber(digits)
    elseif kind ~= "a" and at > #text then
      return nil
    elseif kind == "l" or kind == "L" then
      last = find(text, "\n", at, true) or last
    elseif not kind then
      last = at + form - 1
    end
    at = last + 1
    return sub(text, from, (kind == "l" and sub(text, last, last) == "\n") and last - 1 or last)
  end
  function file:read(form, ...)
    if select("#", ...) > 0 then return take(form), self:read(...) end
    return take(form or "l")
  end
  function file:lines(form) return function() return take(form or "l") end end
  function file:seek(whence, offset)
    at = (whence == "set" and 1 or whence == "end" and #text + 1 or at) + (offset or 0)
    return at - 1
  end
  function file:write() return self end
  file.flush, file.setvbuf = file.write, file.write
  function file:close() return true end
  return file
end

local function open(path, mode)
  if match(mode or "r", "^[wa]") then return open_text("") end
  local name, text = file_at(path)
  if name then return open_text(text) end
  miss("file", path)
  return nil, path .. ": No such file or directory", 2
end

local function run_program(command)
  miss("program", command or "sh")
  error("cannot run " .. (command or "sh"), 2)
end

local function done() return true end
local sink = open_text("")

io = { open = open, popen = run_program, stdout = sink, stderr = sink, close = done, flush = done }
function io.write() return sink end
function io.lines(path, form)
  local file, fault = open(path)
  return (file or error(fault, 2)):lines(form)
end
function print() end
warn = print

os = { time = host.time, date = host.date, execute = run_program, remove = done, rename = done }
function os.difftime(later, earlier) return later - earlier + 0.0 end
function os.clock() return 0.0 end
function os.getenv() return nil end

local now = host.time()
local seed = math.randomseed
seed(now, math.tointeger(call.serial))
function math.randomseed(value) return seed(value or now) end

host.debug = debug
debug = { getinfo = getinfo, traceback = debug.traceback }

for _, name in ipairs { "coroutine", "debug", "io", "math", "os", "package", "string", "table", "utf8" } do
  loaded[name] = _G[name]
end
