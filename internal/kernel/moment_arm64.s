#include "neon_arm64.h"

// EACH_RUN runs BODY with R7 at the first column of each of the R14 runs listed at R13.
#define EACH_RUN(BODY, top, end) MOVD R13, R15; MOVD R14, R16; LOOP(R16, 1, top, end); MOVWU.P 4(R15), R7; BODY; END(R16, 1, top, end)

#define FETCH_RUN ADD R6, R7; PRFM (R7), PLDL1KEEP
#define FETCH_RUNS EACH_RUN(FETCH_RUN, fetch, fetches)

// ADD_RUN adds to quad 20 the squares of the run at column R7 of the row at R6, with the middles at
// R11 and the steps at R12. MORE sees each 16 values in quad 8.
#define ADD_QUAD(MORE) \
	FMOVQ.P 16(R19), F0; VLD1.P 64(R21), QUAD8; VLD1.P 64(R22), QUAD24; \
	FROM_BYTES(0); \
	EACH(FMLA_4S, 24, 0, 8); EACH(FMLA_4S, 8, 8, 20); \
	MORE
#define ADD_RUN(MORE) \
	ADD R7, R6, R19; ADD R7<<2, R11, R21; ADD R7<<2, R12, R22; \
	ADD_QUAD(MORE); ADD_QUAD(MORE); ADD_QUAD(MORE); ADD_QUAD(MORE)

#define ADD_DOTS VLD1.P 64(R20), QUAD4; EACH(FMLA_4S, 4, 8, 16)
#define ADD_BOTH ADD R7<<2, R10, R20; ADD_RUN(ADD_DOTS)

TEXT ·momentsNEON(SB), NOSPLIT, $0-200
	MOVD dots_base+0(FP), R8
	MOVD squares_base+24(FP), R9
	MOVD query_base+48(FP), R10
	MOVD query_len+56(FP), R3
	MOVD middle_base+72(FP), R11
	MOVD steps_base+96(FP), R12
	MOVD starts_base+120(FP), R13
	MOVD starts_len+128(FP), R14
	MOVD rows_base+144(FP), R2
	MOVD which_base+168(FP), R0
	MOVD which_len+176(FP), R1
	MOVD ahead+192(FP), R4
	GATHER_WITH(FETCH_RUNS)
		CLEAR(16); CLEAR(20)
		EACH_RUN(ADD_BOTH, run, runs)
		TOTAL_S(16); TOTAL_S(20)
		FMOVS.P F16, 4(R8)
		FMOVS.P F20, 4(R9)
		B       next

done:
	RET

TEXT ·secondMomentsNEON(SB), NOSPLIT, $0-152
	MOVD squares_base+0(FP), R9
	MOVD middle_base+24(FP), R11
	MOVD middle_len+32(FP), R3
	MOVD steps_base+48(FP), R12
	MOVD starts_base+72(FP), R13
	MOVD starts_len+80(FP), R14
	MOVD rows_base+96(FP), R2
	MOVD which_base+120(FP), R0
	MOVD which_len+128(FP), R1
	MOVD ahead+144(FP), R4
	GATHER_WITH(FETCH_RUNS)
		CLEAR(20)
		EACH_RUN(ADD_RUN(NOP), run, runs)
		TOTAL_S(20)
		FMOVS.P F20, 4(R9)
		B       next

done:
	RET
