-- Ends some leases and puts some tuples. Arguments: a lease that must be current, a template that
-- must have no match, the number of leases to end, those leases, and the tuples.
if previous then return previous end
local guard, unless, last_lease = ARGV[2], ARGV[3], 4 + tonumber(ARGV[4])

if guard ~= '' and not call('ZSCORE', HELD, guard) then return answer_once('l') end
for first = 5, last_lease, 4000 do
  local scores = call('ZMSCORE', HELD, unpack(ARGV, first, math.min(first + 3999, last_lease)))
  for _, score in ipairs(scores) do
    if not score then return answer_once('l') end
  end
end
if unless ~= '' and #search(parse_template(unless), 1, '', math.huge) > 0 then
  return answer_once('k')
end

local names, ids = {}, {}
for i = 5, last_lease do
  names[i - 4], ids[i - 4] = ARGV[i], ARGV[i]:sub(1, 8)
  if meta[4] then record('f', by, call('HGET', TUPLES, ids[i - 4]):sub(9)) end
end
call_with('ZREM', HELD, names)
call_with('HDEL', TUPLES, ids)

local tuples, entries = {}, {}
for i = last_lease + 1, #ARGV do
  local tuple = parse_tuple(ARGV[i])
  tuple.id, tuple.stored = pack('>d', fresh()), '\0\0\0\0\0\0\0\0' .. ARGV[i]
  tuples[#tuples + 1] = tuple
  entries[#entries + 1] = tuple.id
  entries[#entries + 1] = tuple.stored
  record('o', by, tuple.bytes)
end
call_with('HSET', TUPLES, entries)
offer(tuples)
return answer_once('k')
