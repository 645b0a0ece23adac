-- Puts a leased tuple back. Arguments: the lease, and whether to count this as an expiry.
release(ARGV[2], ARGV[3] == '1')
return answer('k')
