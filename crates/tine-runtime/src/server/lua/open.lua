#!lua flags=allow-oom
-- Creates the space if it is new. Returns its layout version and its epoch.
if redis.call('EXISTS', KEYS[1]) == 0 then
  redis.call('HSET', KEYS[1], 'version', ARGV[1], 'epoch', ARGV[2], 'counter', 0, 'returns', 0)
end
return redis.call('HMGET', KEYS[1], 'version', 'epoch')
