-- Gives up a wait, and puts back anything that it had been granted.
cancel(ARGV[2])
return answer('k')
