-- Reading tuples and templates. Fields are compared as bytes.

-- A tuple is stored behind eight bytes, which count its expiries and deaths.
local NO_COUNTS = '\0\0\0\0\0\0\0\0'

local function record(step, who, stored)
  if meta[4] then call('RPUSH', TRACE, step .. pack('>I4c0', #who, who) .. sub(stored, 9)) end
end

local function tag_of(stored)
  return sub(stored, 9, 9 + byte(stored, 9))
end

-- In two parts, as to join them here would cost a string for each field of each tuple.
local function field_key(position, value)
  if #value > 40 then return char(position, 255), redis.sha1hex(value) end
  return char(position, #value), value
end

-- Appends to `list`, of `length` items, what the tuple is filed under: '\0', and each field that is
-- not a payload. Each goes between `before`, or else the shape, and `after`, and follows any `score`.
local function add_keys(list, length, stored, before, after, score)
  local types = 10 + byte(stored, 9)
  local count, step = byte(stored, types), score and 2 or 1
  local at, value = types + count + 1, nil
  before = before or sub(stored, 9, types + count)
  list[length + 1] = score
  length = length + step
  list[length] = before .. '\0' .. after
  for position = 1, count do
    value, at = read('>I4c0', stored, at)
    if byte(stored, types + position) ~= 121 then -- 'y'
      local head, content = field_key(position, value)
      list[length + 1] = score
      length = length + step
      list[length] = before .. head .. content .. after
    end
  end
  return length
end

local function shape_of(stored)
  local types = 10 + byte(stored, 9)
  return sub(stored, 9, types + byte(stored, types))
end

-- `types` has '.' for a wildcard of any type, which makes it a Lua pattern.
local function parse_template(bytes, at)
  local tag, types, count
  tag, types, count, at = read('>Bc0Bc0B', bytes, at or 1)
  local given, keys = {}, {}
  for _ = 1, count do
    local position = byte(bytes, at)
    given[position], at = read('>I4c0', bytes, at + 1)
    if byte(types, position) ~= 121 then
      keys[#keys + 1] = concat({field_key(position, given[position])})
    end
  end
  return {tag = char(#tag) .. tag, types = types, given = given, keys = keys}, at
end

local function fits(template, shape)
  return #shape == #template.tag + 1 + #template.types
    and shape:find('^' .. template.types, #template.tag + 2) ~= nil
end

local function has_given(template, stored)
  if not next(template.given) then return true end
  local at, value = 9 + #shape_of(stored), nil
  for position = 1, #template.types do
    value, at = read('>I4c0', stored, at)
    if (template.given[position] or value) ~= value then return false end
  end
  return true
end

-- No byte that follows a prefix in the sorted sets is 255.
local function range(key, prefix, after, count)
  return call('ZRANGEBYLEX', key, '(' .. prefix .. after, '(' .. prefix .. '\255',
    'LIMIT', '0', count)
end

local function older(a, b) return read('>d', a) < read('>d', b) end

local function lease_name(id, stored, token, who)
  return id .. token .. tag_of(stored) .. who
end
