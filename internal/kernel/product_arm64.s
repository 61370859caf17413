#include "neon_arm64.h"

#define ADD_SQUARED_GAPS(MOVE, size) MOVE.P size(R1), F0; MOVE (R0), F1; FSUB_4S(31, 0, 0); FMLA_4S(0, 0, 1); MOVE.P F1, size(R0)

TEXT ·addSquaredGapsNEON(SB), NOSPLIT, $0-52
	MOVD dst_base+0(FP), R0
	MOVD x_base+24(FP), R1
	MOVD x_len+32(FP), R2
	SPLAT(centre+48(FP), V31)
	SWEEP(R2, ADD_SQUARED_GAPS)
	RET
