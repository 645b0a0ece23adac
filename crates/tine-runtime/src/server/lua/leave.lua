-- Ends the session in good order: nothing that it held is blamed.
reap({pack('>d', incarnation) .. session}, false, 500)
forget_session(session)
return answer('k')
