-- Storing, matching and handing over tuples. Fields are compared as bytes.

local function record(step, who, bytes)
  if meta[4] then call('RPUSH', TRACE, step .. pack('>I4c0', #who, who) .. bytes) end
end

local function field_key(position, value)
  if #value > 40 then return string.char(position, 255) .. redis.sha1hex(value) end
  return string.char(position, #value) .. value
end

-- `keys` are what the tuple is filed under: '\0', and each field that is not a payload.
local function parse_tuple(bytes)
  local tag_end = bytes:byte(1) + 1
  local shape_end = tag_end + 1 + bytes:byte(tag_end + 1)
  local fields, keys, at = {}, {'\0'}, shape_end + 1
  for position = 1, shape_end - tag_end - 1 do
    fields[position], at = read('>I4c0', bytes, at)
    if bytes:byte(tag_end + 1 + position) ~= 121 then -- 'y'
      keys[#keys + 1] = field_key(position, fields[position])
    end
  end
  return {bytes = bytes, tag = bytes:sub(1, tag_end), shape = bytes:sub(1, shape_end),
    fields = fields, keys = keys}
end

-- `types` has '.' for a wildcard of any type, which makes it a Lua pattern.
local function parse_template(bytes, at)
  local tag, types, count
  tag, types, count, at = read('>Bc0Bc0B', bytes, at or 1)
  local given, keys = {}, {}
  for _ = 1, count do
    local position = bytes:byte(at)
    given[position], at = read('>I4c0', bytes, at + 1)
    if types:byte(position) ~= 121 then keys[#keys + 1] = field_key(position, given[position]) end
  end
  return {tag = string.char(#tag) .. tag, types = types, given = given, keys = keys}, at
end

local function fits(template, shape)
  return #shape == #template.tag + 1 + #template.types
    and shape:find('^' .. template.types, #template.tag + 2) ~= nil
end

local function has_given(template, tuple)
  for position, value in pairs(template.given) do
    if tuple.fields[position] ~= value then return false end
  end
  return true
end

-- No byte that follows a prefix in the sorted sets is 255.
local function range(key, prefix, after, count)
  return call('ZRANGEBYLEX', key, '(' .. prefix .. after, '(' .. prefix .. '\255',
    'LIMIT', 0, count)
end

local function count_under(key, prefix)
  return call('ZLEXCOUNT', key, '(' .. prefix, '(' .. prefix .. '\255')
end

-- Each list of types that some tuple with this tag has, behind the tag.
local function shapes_of(tag)
  local shapes, after = {}, ''
  while true do
    local member = range(INDEX, tag, after, 1)[1]
    if not member then return shapes end
    shapes[#shapes + 1] = member:sub(1, #tag + 1 + member:byte(#tag + 1))
    after = shapes[#shapes]:sub(#tag + 1) .. '\255'
  end
end

-- For each shape that fits, the shortest part of the index that holds all its matches.
local function prefixes_for(template)
  local shapes = {template.tag .. string.char(#template.types) .. template.types}
  if template.types:find('.', 1, true) then shapes = shapes_of(template.tag) end
  local prefixes = {}
  for _, shape in ipairs(shapes) do
    if fits(template, shape) then
      local best, fewest = template.keys[1] or '\0', math.huge
      if #template.keys > 1 then
        for _, key in ipairs(template.keys) do
          local count = count_under(INDEX, shape .. key)
          if count < fewest then best, fewest = key, count end
        end
      end
      prefixes[#prefixes + 1] = shape .. best
    end
  end
  return prefixes
end

local function older(a, b) return read('>d', a) < read('>d', b) end

-- The oldest matches after the id `cursor`. If it looks at `budget` tuples and is not done, it
-- also returns where to go on from.
local function search(template, max, cursor, budget)
  local prefixes, found, bytes = prefixes_for(template), {}, 0
  local page = math.min(max, 64)
  while true do
    local ids = {}
    for _, prefix in ipairs(prefixes) do
      for _, member in ipairs(range(INDEX, prefix, cursor, page)) do
        ids[#ids + 1] = member:sub(-8)
      end
    end
    if #ids == 0 then return found end
    if #prefixes > 1 then table.sort(ids, older) end
    for i, stored in ipairs(call('HMGET', TUPLES, unpack(ids, 1, math.min(page, #ids)))) do
      local tuple = parse_tuple(stored:sub(9))
      if has_given(template, tuple) then
        tuple.id, tuple.stored = ids[i], stored
        found[#found + 1] = tuple
        bytes = bytes + #stored
        if #found == max or bytes > 8388608 then return found end
      end
    end
    if #ids < page then return found end
    cursor, budget, page = ids[page], budget - page, 64
    if budget <= 0 then return found, cursor end
  end
end

-- A waiter is: tag, key, 'r' or 't' (reader or taker), order, template, mode, name, and then,
-- at fixed places from its end, incarnation, session and ticket.
local function parse_waiter(member, prefix)
  local template, at = parse_template(member, #prefix + 10)
  local mode, who, owner_incarnation = read('>c1I4c0d', member, at)
  return {member = member, order = read('>d', member, #prefix + 2), template = template,
    mode = mode, by = who, incarnation = owner_incarnation}
end

local function grant(waiter, what)
  call('ZREM', WAITERS, waiter.member)
  call('ZADD', WAITS, waiter.incarnation * 2 + 1, waiter.member)
  call('HSET', GRANTS, waiter.member:sub(-40), what)
  notify(waiter.member:sub(-40, -9), waiter.member:sub(-8))
end

-- Copies the tuple to the matching readers under one key, and returns its oldest matching taker.
local function serve_readers(tuple, prefix)
  local after = ''
  while true do
    local members = range(WAITERS, prefix, after, 4)
    for _, member in ipairs(members) do
      local waiter = parse_waiter(member, prefix)
      if fits(waiter.template, tuple.shape) and has_given(waiter.template, tuple) then
        if waiter.mode ~= 'r' then return waiter end
        record('r', waiter.by, tuple.bytes)
        grant(waiter, 'r' .. tuple.id .. tuple.stored)
      end
    end
    if #members < 4 then return nil end
    after = members[4]:sub(#prefix + 1)
  end
end

local function lease_name(tuple, token, who)
  return tuple.id .. token .. tuple.tag .. who
end

local unawaited = {}

-- Hands each stored tuple to its waiters, or else files it in the index.
local function offer(tuples)
  local entries = {}
  for _, tuple in ipairs(tuples) do
    local taker
    unawaited[tuple.tag] = unawaited[tuple.tag] or #range(WAITERS, tuple.tag, '', 1) == 0
    if not unawaited[tuple.tag] then
      for _, key in ipairs(tuple.keys) do
        local oldest = serve_readers(tuple, tuple.tag .. key)
        if oldest and (not taker or oldest.order < taker.order) then taker = oldest end
      end
    end
    if taker then
      -- Even a plain take is held until its waiter comes for it, since the waiter may be dead.
      local name = lease_name(tuple, pack('>d', fresh()), taker.by)
      call('ZADD', HELD, taker.incarnation * 2, name)
      record(taker.mode == 't' and 'i' or 'l', taker.by, tuple.bytes)
      grant(taker, 't' .. name)
    else
      for _, key in ipairs(tuple.keys) do
        entries[#entries + 1] = '0'
        entries[#entries + 1] = tuple.shape .. key .. tuple.id
      end
    end
  end
  call_with('ZADD', INDEX, entries)
end
