-- `os.time` and `os.date` on the scenario's clock, which is UTC.

local host = ...
local format, gsub, match, sub = string.format, string.gsub, string.match, string.sub
local now = math.tointeger(host.call.now)

local DAYS = { "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday" }
local MONTHS = { "January", "February", "March", "April", "May", "June", "July", "August", "September", "October",
  "November", "December" }
local SHORTHANDS = { c = "%a %b %e %H:%M:%S %Y", D = "%m/%d/%y", F = "%Y-%m-%d", R = "%H:%M", T = "%H:%M:%S",
  x = "%m/%d/%y", X = "%H:%M:%S" }

-- Since 1970. Years begin in March here, which puts the leap day last.
local function days_before(year, month)
  local months = year * 12 + month - 3
  year, month = months // 12, months % 12
  return year * 365 + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 - 719468
end

function host.time(date)
  if not date then return now end
  local days = days_before(date.year, date.month) + date.day - 1
  return ((days * 24 + (date.hour or 12)) * 60 + (date.min or 0)) * 60 + (date.sec or 0)
end

local function civil(moment)
  local days = moment // 86400
  local year, month = 1969 + days // 366, 1
  while days_before(year + 1, 1) <= days do year = year + 1 end
  while days_before(year, month + 1) <= days do month = month + 1 end
  return { year = year, month = month, day = days - days_before(year, month) + 1, yday = days - days_before(year, 1) + 1,
    wday = (days + 4) % 7 + 1, hour = moment // 3600 % 24, min = moment // 60 % 60, sec = moment % 60, isdst = false }
end

function host.date(form, moment)
  form, moment = match(form or "%c", "^!?(.*)"), moment and math.floor(moment) or now
  local date = civil(moment)
  if form == "*t" then return date end
  local day, month = DAYS[date.wday], MONTHS[date.month]
  local parts = { a = sub(day, 1, 3), A = day, b = sub(month, 1, 3), B = month, e = format("%2d", date.day),
    j = format("%03d", date.yday), p = date.hour < 12 and "AM" or "PM", s = moment, u = (date.wday + 5) % 7 + 1,
    w = date.wday - 1, Y = date.year, z = "+0000", Z = "UTC", ["%"] = "%" }
  for letter, number in pairs { d = date.day, H = date.hour, I = (date.hour + 11) % 12 + 1, m = date.month, M = date.min,
    S = date.sec, y = date.year % 100 } do
    parts[letter] = format("%02d", number)
  end
  return (gsub(gsub(form, "%%(.)", SHORTHANDS), "%%(.)", parts))
end
