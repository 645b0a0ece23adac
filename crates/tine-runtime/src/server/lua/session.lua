-- Opens every script: finds the caller's session, and what it was told if this call is a retry.
-- docs/redis-layout.md describes the keys. A script that fails is not rolled back, so each one
-- checks first and writes afterwards. Numbers are packed as big-endian doubles, which sort as text.
-- Busy paths pass commands strings, as the server is slow to print a Lua number.

local META, SESSIONS, GRAVES, TUPLES, INDEX, HELD, WAITERS, WAITS, GRANTS, TRACE = unpack(KEYS)
local LOCKS, LOCK_CALLS = KEYS[11], KEYS[12]
local call, pack, read, concat = redis.call, struct.pack, struct.unpack, table.concat
local byte, char, sub, format = string.byte, string.char, string.sub, string.format

local epoch, session, line, number, is_retry, lease, by = read('>c32c32c2dBdI4c0', ARGV[1])
local reply_field = 'reply:' .. session .. line
local meta = call('HMGET', META, 'epoch', 'counter', 'returns', 'recorder',
  'session:' .. session, reply_field)
if meta[1] ~= epoch then return redis.error_reply('TINELOST the space has another epoch') end
if is_retry == 1 and not meta[5] then
  return redis.error_reply('TINEFORGOTTEN the session expired too long ago')
end

local saved_counter = tonumber(meta[2])
local counter = saved_counter
local function fresh()
  counter = counter + 1
  return counter
end

local function now()
  local time = call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- A session that has expired lives again under a new number, without its leases and waits.
local incarnation = tonumber(meta[5]) or 0
if incarnation == 0 then
  incarnation = fresh()
  call('HSET', META, 'session:' .. session, incarnation, 'counter', counter)
  call('ZADD', SESSIONS, now() + lease, pack('>d', incarnation) .. session)
  call('ZREM', GRAVES, session)
end

-- A line makes one call at a time, so an earlier number is a straggler that nobody awaits.
local previous = meta[6] and read('>d', meta[6]) >= number and meta[6]:sub(9)

local function frame(status, items)
  local head = pack('>dc1', incarnation, status)
  if not items then return head end
  local parts = {head}
  for i = 1, #items do parts[i + 1] = pack('>I4c0', #items[i], items[i]) end
  return concat(parts)
end

-- Ends a call that does no harm if it is run again.
local function answer(status, items)
  if counter ~= saved_counter then call('HSET', META, 'counter', counter) end
  return frame(status, items)
end

-- Ends a call that must take effect once. Its script starts by returning `previous`, if set.
local function answer_once(status, items)
  local reply = frame(status, items)
  call('HSET', META, 'counter', format('%d', counter), reply_field, pack('>d', number) .. reply)
  return reply
end

-- Tells a session to look at a ticket. If that is lost or forbidden, its next heartbeat tells it.
local function notify(owner, ticket)
  redis.pcall('PUBLISH', META .. ':' .. owner, ticket)
end

-- `unpack` fails near 8,000 items.
local function call_with(command, key, items)
  local count = #items
  for first = 1, count, 4000 do
    call(command, key, unpack(items, first, count - first < 4000 and count or first + 3999))
  end
end
