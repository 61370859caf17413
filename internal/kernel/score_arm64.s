#include "neon_arm64.h"

// SDOT wants both sides signed. So the 128 comes off each weight as it is loaded, and xSums is not needed.

// WEIGHTS loads four dimensions of 16 columns from R1 into quad 0. V15 holds 128 in each byte.
#define WEIGHTS VLD1.P 64(R1), QUAD0; WITH(EOR_16B, 15, 0, 0)

// FINISH turns the dot products in quad n into scores, with the row's scale in register scale and
// the columns' scales and biases in quads 0 and 4.
#define FINISH(scale, n) MAP(SCVTF_4S, n, n); WITH(FMUL_4S, scale, n, n); EACH(FMUL_4S, 0, n, n); EACH(FADD_4S, 4, n, n)

#define ONE_ROW(lane, sums) WEIGHTS; WITH_LANE(SDOT_4S_LANE, 4, lane, 0, sums)

TEXT ·scoreOneNEON(SB), NOSPLIT, $0-168
	MOVD  out_base+0(FP), R0
	MOVD  weights_base+24(FP), R1
	MOVD  scales_base+48(FP), R2
	MOVD  scales_len+56(FP), R4
	MOVD  biases_base+72(FP), R3
	MOVD  xScales_base+120(FP), R5
	VLD1R (R5), [V8.S4]
	VMOVI $128, V15.B16
	LOOP(R4, 16, group, groups)
		MOVD x_base+96(FP), R5
		MOVD x_len+104(FP), R6
		CLEAR(16); CLEAR(20)
		LOOP(R6, 16, step, steps)
			FMOVQ.P 16(R5), F4
			ONE_ROW(0, 16); ONE_ROW(1, 20); ONE_ROW(2, 16); ONE_ROW(3, 20)
		END(R6, 16, step, steps)
		EACH(ADD_4S, 20, 16, 16)
		VLD1.P 64(R2), QUAD0
		VLD1.P 64(R3), QUAD4
		FINISH(8, 16)
		VST1.P QUAD16, 64(R0)
	END(R4, 16, group, groups)
	RET

#define FOUR_ROWS(lane) \
	ONE_ROW(lane, 16); \
	WITH_LANE(SDOT_4S_LANE, 5, lane, 0, 20); \
	WITH_LANE(SDOT_4S_LANE, 6, lane, 0, 24); \
	WITH_LANE(SDOT_4S_LANE, 7, lane, 0, 28)

TEXT ·scoreFourNEON(SB), NOSPLIT, $0-168
	MOVD  out_base+0(FP), R0
	MOVD  weights_base+24(FP), R1
	MOVD  scales_base+48(FP), R2
	MOVD  scales_len+56(FP), R4
	MOVD  biases_base+72(FP), R3
	MOVD  x_len+104(FP), R10
	MOVD  xScales_base+120(FP), R5
	VLD4R (R5), QUAD8
	VMOVI $128, V15.B16
	LSR   $2, R10     // bytes in a row of x
	LSL   $2, R4, R11 // and of out
	LOOP(R4, 16, group, groups)
		MOVD x_base+96(FP), R5
		ADD  R10, R5, R6
		ADD  R10, R6, R7
		ADD  R10, R7, R8
		MOVD R10, R9
		CLEAR(16); CLEAR(20); CLEAR(24); CLEAR(28)
		LOOP(R9, 16, step, steps)
			FMOVQ.P 16(R5), F4
			FMOVQ.P 16(R6), F5
			FMOVQ.P 16(R7), F6
			FMOVQ.P 16(R8), F7
			FOUR_ROWS(0); FOUR_ROWS(1); FOUR_ROWS(2); FOUR_ROWS(3)
		END(R9, 16, step, steps)
		VLD1.P 64(R2), QUAD0
		VLD1.P 64(R3), QUAD4
		FINISH(8, 16); FINISH(9, 20); FINISH(10, 24); FINISH(11, 28)
		MOVD   R0, R5
		VST1.P QUAD16, (R5)(R11)
		VST1.P QUAD20, (R5)(R11)
		VST1.P QUAD24, (R5)(R11)
		VST1   QUAD28, (R5)
		ADD    $64, R0
	END(R4, 16, group, groups)
	RET
