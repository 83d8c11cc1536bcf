-- Loads job_submit.lua and calls it, as Slurm's plugin does.
--
-- The call:   files {name: text}, now, serial, cluster, variables, qos_priorities, reservations, jobs;
--             and unless the script is only to be loaded: uid, request, partitions, associations and,
--             for an update, job. The request has only the fields that are set.
-- The reply:  code, changes [{field, value, place}], read [field], messages, message_at, variables, wants_jobs,
--             missing [{kind, name, place}] and fault {kind, text, place}. A place is [file, line].

local host = ...
local call = host.call
local error, next, setmetatable, tonumber, tostring, type, xpcall = error, next, setmetatable, tonumber, tostring, type, xpcall
local find, gmatch, gsub, lower, match, sub = string.find, string.gmatch, string.gsub, string.lower, string.match, string.sub
local sort = table.sort

local NO_VAL16, NO_VAL, PER_CPU, NO_VAL64 = 65534.0, 4294967294.0, 2 ^ 63, 2 ^ 64

local function each(names, value, fields)
  for name in gmatch(names, "%S+") do fields[name] = value end
  return fields
end

-- The numbers that a script may set, each with the value that means "not set".
local unset = each([[contiguous core_spec cores_per_socket cpus_per_task mail_type ntasks_per_node ntasks_per_socket
  ntasks_per_tres pn_min_cpus reboot requeue shared sockets_per_node threads_per_core]], NO_VAL16, {})
each([[cpu_freq_gov cpu_freq_max cpu_freq_min delay_boot max_cpus max_nodes min_cpus min_nodes nice num_tasks
  pn_min_tmp_disk priority req_switch site_factor time_limit time_min wait4switch]], NO_VAL, unset)
each("begin_time bitflags end_time immediate segment_size", 0.0, unset)

local texts = each([[account acctg_freq admin_comment array_inx batch_features burst_buffer clusters comment container
  cpus_per_tres dependency exc_nodes extra features licenses mail_user mcs_label mem_per_tres name partition prefer qos
  req_nodes reservation script selinux_context std_err std_in std_out tres_bind tres_freq tres_per_job tres_per_node
  tres_per_socket tres_per_task wckey work_dir]], true, {})

local read_only = each("argc boards_per_node ntasks_per_board sockets_per_board spank_job_env_size", 0.0,
  { cron_job = false, het_job_offset = NO_VAL, ntasks_per_core = NO_VAL16 })

local aliases = { gres = "tres_per_node", ntasks_per_gpu = "ntasks_per_tres", oversubscribe = "shared",
  pack_job_offset = "het_job_offset" }

local memory_fields = { "min_mem_per_node", "min_mem_per_cpu" }

-- What Slurm lends a script for one call.
host.is_lent = {}

-- For each field of the request, which of the script's reads was the last of it.
host.reads, host.last_read = 0, {}

local function fields_read()
  local names = {}
  for name in next, host.last_read do names[#names + 1] = name end
  sort(names, function(one, other) return host.last_read[one] > host.last_read[other] end)
  return names
end

local function lent(get, set)
  local proxy = setmetatable({}, { __index = get, __newindex = set })
  host.is_lent[proxy] = true
  return proxy
end

local function association(request)
  local account, general = lower(request.account or request.default_account or ""), {}
  for _, one in next, call.associations do
    if one.account == account and one.partition == request.partition then return one end
    if one.account == account and not one.partition then general = one end
  end
  return general
end

local function checked(value, kind, convert)
  local converted = (type(value) == "string" or type(value) == "number") and convert(value)
  return converted or error("bad argument #3 to 'newindex' (" .. kind .. " expected, got " .. type(value) .. ")", 3)
end

-- As C stores a float in a field of this width.
local function stored(number, field)
  local whole = number < 0 and -(-number // 1) or number // 1
  if whole ~= whole then return 0.0 end
  if field == "site_factor" or not unset[field] or unset[field] == 0 then return whole + 0.0 end
  return whole % (unset[field] + 2) + 0.0
end

-- The script's `job_desc`, and a function that lists what the script has made of it.
local function job_desc(request)
  local fields, places, order, environment = {}, {}, {}, request.environment or {}
  for name, value in next, request do fields[name] = value end
  if request.argv then
    fields.argv, fields.argc = {}, #request.argv + 0.0
    for index = 1, #request.argv do fields.argv[index - 1] = request.argv[index] end
  end
  fields.environment = lent(environment, environment)

  local function get(_, name)
    name = aliases[name] or name
    if texts[name] or unset[name] or name == memory_fields[1] or name == memory_fields[2] or name == "pn_min_memory" then
      host.reads = host.reads + 1
      host.last_read[name == "pn_min_memory" and memory_fields[1] or name] = host.reads
    end
    if name == "pn_min_memory" then
      return fields.min_mem_per_node or fields.min_mem_per_cpu and fields.min_mem_per_cpu + PER_CPU or NO_VAL64
    elseif name == "default_qos" or name == "assoc_qos" then
      return association(fields)[name]
    elseif fields[name] ~= nil or name == "core_spec" then
      return fields[name]
    end
    return unset[name] or read_only[name]
  end

  local function put(name, value)
    if places[name] == nil then order[#order + 1] = name end
    fields[name], places[name] = value, host.place() or false
  end

  local function set(_, alias, value)
    local name = aliases[alias] or alias
    if texts[name] then
      value = checked(value, "string", tostring)
      if alias == "gres" and value ~= "" then value = gsub(gsub(value, "[^,]+", "gres/%0"), "gres/gres/", "gres/") end
      put(name, value ~= "" and value or nil)
    elseif unset[name] then
      value = stored(checked(value, "number", tonumber), name)
      put(name, (value ~= unset[name] or value == 0) and value or nil)
    elseif name == "pn_min_memory" or name == memory_fields[1] or name == memory_fields[2] then
      value = stored(checked(value, "number", tonumber), name)
      local own = (value >= PER_CPU or name == memory_fields[2]) and 2 or 1
      put(memory_fields[3 - own], nil)
      put(memory_fields[own], value >= 0 and value < NO_VAL64 and value % PER_CPU or nil)
    end
  end

  local function changes()
    local list = {}
    for _, name in next, order do
      if fields[name] ~= request[name] and (request[name] or fields[name] ~= unset[name]) then
        list[#list + 1] = { field = name, value = fields[name], place = places[name] or nil }
      end
    end
    return list
  end
  return lent(get, set), changes
end

-- An error that comes of something that the scenario lacks is not the script's fault.
local function lack_behind(text, place)
  local last = host.missing[#host.missing]
  local at = last and last.place
  local follows = at and place and at[1] == place[1] and place[2] >= at[2] and place[2] <= at[2] + 3
  return last and (follows or find(text, last.name, 1, true))
end

local function fault_of(raised)
  local text, place = type(raised) == "string" and sub(raised, 1, 1000) or "the error is a " .. type(raised), host.place()
  if place and find(text, "^host:") then
    text = "/etc/slurm/" .. place[1] .. ":" .. place[2] .. ":" .. gsub(text, "^host:%d+:", "")
  end
  local file, line = match(text, "^/etc/slurm/([^:]+):(%d+):")
  place = file and { file, tonumber(line) } or place
  return { kind = lack_behind(text, place) and "lack" or "error", text = text, place = place }
end

local function load_script()
  local chunk, fault = host.loadfile("job_submit.lua")
  local code = tonumber((chunk or error(fault, 0))() or 0) or 0
  if code ~= 0 then error("job_submit.lua returned " .. code .. " on load", 0) end
  for name in gmatch("slurm_job_submit slurm_job_modify", "%S+") do
    if type(_G[name]) ~= "function" then error("job_submit.lua has no function " .. name, 0) end
  end
end

local function call_script(reply)
  host.restore_variables(call.variables)
  local request, changes = job_desc(call.request)
  local result
  reply.changes = changes
  host.is_lent[call.partitions] = true
  for _, partition in next, call.partitions do host.is_lent[partition] = true end
  if call.job then
    result = slurm_job_modify(request, lent(call.job), call.partitions, call.uid)
  else
    result = slurm_job_submit(request, call.partitions, call.uid)
  end
  reply.code = tonumber(result or 0) or 0
  reply.variables = host.changed_variables()
end

function host.play()
  local reply = { messages = host.messages, missing = host.missing }
  local is_fine, fault = xpcall(load_script, fault_of)
  if not is_fine and type(fault) == "table" and fault.kind == "error" then
    fault.kind = "load"
  elseif is_fine and call.request then
    is_fine, fault = xpcall(call_script, fault_of, reply)
    -- Older releases keep what was changed before an error.
    local is_cut_short = not is_fine and type(fault) == "table" and fault.kind ~= "error"
    reply.changes = reply.changes and not is_cut_short and reply.changes() or nil
  end
  reply.fault = not is_fine and (type(fault) == "table" and fault or { kind = "error", text = tostring(fault) }) or nil
  reply.message_at, reply.wants_jobs, reply.read = host.message_at, host.wants_jobs, fields_read()
  return reply
end
