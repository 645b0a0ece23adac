/* The twin of mesh.lts. It keeps each packet's place instead of each router's contents. That gives
   the same states, and SPIN a much shorter state vector and fewer guards to test. */
#define COLUMNS 7
#define ROUTERS 42
#define SPACING 14

byte at[3] = {0, 14, 28};
byte number[3];

#define HERE at[_pid]
#define IS_FREE(r) (at[0] != (r) && at[1] != (r) && at[2] != (r))
#define HOP(r) d_step { IS_FREE(r) -> HERE = (r) }

active [3] proctype packet() {
    do
    :: HOP(HERE - HERE % COLUMNS + (HERE + 1) % COLUMNS)
    :: HOP(HERE - HERE % COLUMNS + (HERE + COLUMNS - 1) % COLUMNS)
    :: HOP((HERE + COLUMNS) % ROUTERS)
    :: HOP((HERE + ROUTERS - COLUMNS) % ROUTERS)
    :: d_step { HERE == _pid * SPACING -> number[_pid] = (number[_pid] + 1) % N }
    od
}
