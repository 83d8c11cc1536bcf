-- The table `slurm`.

local host = ...
local call = host.call
local error, pairs, tonumber, tostring, type = error, pairs, tonumber, tostring, type
local find, format, gmatch, gsub, match, sub = string.find, string.format, string.gmatch, string.gsub, string.match, string.sub
local byte, concat, sort = string.byte, table.concat, table.sort

local MOST_MESSAGES, LONGEST_MESSAGE = 100, 4000

local slurm = {
  SUCCESS = 0, ERROR = -1, FAILURE = -1,
  NO_VAL8 = 0xfe, NO_VAL16 = 0xfffe, NO_VAL = 0xfffffffe, NO_VAL64 = 2 ^ 64, INFINITE = 0xffffffff, INFINITE64 = 2 ^ 64,
  MEM_PER_CPU = 2 ^ 63, NICE_OFFSET = 2 ^ 31, SHARED_FORCE = 2 ^ 15, ALLOC_SID_ADMIN_HOLD = 1, ALLOC_SID_USER_HOLD = 2,
  JOB_SHARED_NONE = 0, JOB_SHARED_OK = 1, JOB_SHARED_USER = 2, JOB_SHARED_MCS = 3,
  MAIL_JOB_BEGIN = 1, MAIL_JOB_END = 2, MAIL_JOB_FAIL = 4, MAIL_JOB_REQUEUE = 8, MAIL_JOB_TIME100 = 16,
  MAIL_JOB_TIME890 = 32, MAIL_JOB_TIME80 = 64, MAIL_JOB_TIME50 = 128, MAIL_JOB_STAGE_OUT = 256, MAIL_INVALID_DEPEND = 1024,
  KILL_INV_DEP = 1, NO_KILL_INV_DEP = 2, GRES_ENFORCE_BIND = 2 ^ 4, SPREAD_JOB = 2 ^ 8, USE_MIN_NODES = 2 ^ 9,
  GRES_DISABLE_BIND = 2 ^ 19, GRES_ONE_TASK_PER_SHARING = 2 ^ 38, GRES_MULT_TASKS_PER_SHARING = 2 ^ 39,
  GRES_ALLOW_TASK_SHARING = 2 ^ 40, STEPMGR_ENABLED = 2 ^ 41, SPREAD_SEGMENTS = 2 ^ 43, CONSOLIDATE_SEGMENTS = 2 ^ 44,
  EXPEDITED_REQUEUE = 2 ^ 45,
}
for name, value in pairs(slurm) do slurm[name] = value + 0.0 end
slurm.SLURM_SUCCESS, slurm.SLURM_ERROR = slurm.SUCCESS, slurm.ERROR
slurm.CLUSTER_NAME, slurm.reservations = call.cluster, call.reservations

host.messages = {}

function slurm.user_msg(text)
  host.message_at = host.message_at or host.place()
  if #host.messages < MOST_MESSAGES then
    host.messages[#host.messages + 1] = sub(text == nil and "" or tostring(text), 1, LONGEST_MESSAGE)
  end
end

function slurm.log() end
slurm.error = slurm.log

-- Nobody reads the log, but a bad format fails the script all the same.
for level in gmatch("error info verbose debug debug2 debug3 debug4", "%S+") do
  slurm["log_" .. level] = function(...) format(...) end
end
function slurm.log_user(...) slurm.user_msg(format(...)) end

function slurm.get_qos_priority(name) return call.qos_priorities[name] end

function slurm.time_str2mins(text)
  text = tostring(text)
  if find(text, "^%-1$") or text:upper() == "INFINITE" or text:upper() == "UNLIMITED" then return -1.0 end
  local days, clock = match(text, "^(%d+)%-([%d:]+)$")
  local parts, seconds = {}, (days or 0) * 86400
  for part in gmatch(clock or text, "[^:]+") do parts[#parts + 1] = part end
  if not find(clock or text, "^%d[%d:]*$") or #parts > 3 then return -2.0 end
  local unit = (days or #parts == 3) and 3600 or 60
  for index = 1, #parts do seconds, unit = seconds + parts[index] * unit, unit // 60 end
  return (seconds + 59) // 60 + 0.0
end

function slurm.from_json(text)
  local value = host.from_json(text)
  if value == nil then error("Conversion from application/json failed", 0) end
  return value
end

function slurm.to_json(value)
  if type(value) == "string" then
    return '"' .. gsub(value, '[%c"\\]', function(char) return format("\\u%04x", byte(char)) end) .. '"'
  elseif type(value) ~= "table" then
    return value == nil and "null" or tostring(value)
  end
  local items, members = {}, {}
  for index = 1, #value do items[index] = slurm.to_json(value[index]) end
  for key, member in pairs(value) do members[#members + 1] = slurm.to_json(tostring(key)) .. ":" .. slurm.to_json(member) end
  if #members == #items then return "[" .. concat(items, ",") .. "]" end
  sort(members)
  return "{" .. concat(members, ",") .. "}"
end

-- Few scripts look at the other jobs, so the call has them only when it is made again.
_G.slurm = setmetatable(slurm, {
  __index = function(_, name)
    if name == "jobs" then
      host.wants_jobs = not call.jobs
      return call.jobs or {}
    end
    local at, last = find(host.error_codes, "\n" .. tostring(name) .. " ", 1, true)
    return at and tonumber(match(host.error_codes, "%d+", last)) + 0.0
  end,
})
