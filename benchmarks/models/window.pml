/* The twin of window.lts. A cell holds 0 if it is empty, and otherwise one more than its message. */
#define M (N + 1)

byte base, held, sent, bits;
byte due, pending;
byte frame[4], ack[4];
byte by;

#define PASS(cells, i) d_step { cells[i] && !cells[i + 1] -> cells[i + 1] = cells[i]; cells[i] = 0 }
#define LOSE(cells, i) d_step { cells[i] -> cells[i] = 0 }

active proctype protocol() {
    do
    :: d_step { held < N -> held++ }
    :: d_step { held < N -> bits = bits | 1 << held; held++ }
    :: d_step { sent < held && !frame[0] ->
           frame[0] = 1 + 2 * ((base + sent) % M) + (bits >> sent & 1); sent++ }
    :: d_step { sent > 0 -> sent = 0 }
    :: d_step { ack[3] ->
           by = (ack[3] - 1 + M - base) % M; ack[3] = 0;
           if
           :: by <= held ->
                  base = (base + by) % M; held = held - by;
                  sent = (sent > by -> sent - by : 0); bits = bits >> by
           :: else
           fi;
           by = 0 }
    :: d_step { frame[3] && !pending ->
           pending = ((frame[3] - 1) / 2 == due -> 1 + (frame[3] - 1) % 2 : 0); frame[3] = 0 }
    :: d_step { pending -> pending = 0; due = (due + 1) % M }
    :: d_step { !pending && !ack[0] -> ack[0] = 1 + due }
    :: PASS(frame, 0) :: PASS(frame, 1) :: PASS(frame, 2)
    :: LOSE(frame, 0) :: LOSE(frame, 1) :: LOSE(frame, 2) :: LOSE(frame, 3)
    :: PASS(ack, 0) :: PASS(ack, 1) :: PASS(ack, 2)
    :: LOSE(ack, 0) :: LOSE(ack, 1) :: LOSE(ack, 2) :: LOSE(ack, 3)
    od
}
