#include "neon_arm64.h"

#define AFFINE(MOVE, size) \
	MOVE.P size(R1), F0; MOVE.P size(R3), F1; MOVE.P size(R4), F2; \
	FMUL_4S(31, 0, 0); FSUB_4S(1, 0, 0); FMUL_4S(2, 0, 0); \
	MOVE.P F0, size(R0)

TEXT ·affineNEON(SB), NOSPLIT, $0-104
	MOVD dst_base+0(FP), R0
	MOVD x_base+24(FP), R1
	MOVD x_len+32(FP), R2
	MOVD shift_base+56(FP), R3
	MOVD scale_base+80(FP), R4
	SPLAT(factor+48(FP), V31)
	SWEEP(R2, AFFINE)
	RET

#define EXTEND(MOVE, size) \
	MOVE.P size(R2), F0; MOVE (R0), F1; MOVE (R1), F2; \
	FMUL_4S(31, 0, 0); FMIN_4S(0, 1, 1); FMAX_4S(0, 2, 2); \
	MOVE.P F1, size(R0); MOVE.P F2, size(R1)

TEXT ·extendNEON(SB), NOSPLIT, $0-76
	MOVD lo_base+0(FP), R0
	MOVD hi_base+24(FP), R1
	MOVD x_base+48(FP), R2
	MOVD x_len+56(FP), R3
	SPLAT(factor+72(FP), V31)
	SWEEP(R3, EXTEND)
	RET

#define ADD_SQUARES(MOVE, size) MOVE.P size(R0), F0; FCVTL2_2D(0, 1); FCVTL_2D(0, 0); FMLA_2D(0, 0, 16); FMLA_2D(1, 1, 17)

TEXT ·sumSquaresNEON(SB), NOSPLIT, $0-32
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R1
	CLEAR(16)
	LOOP(R1, 8, eight, eights)
		VLD1.P 32(R0), [V0.S4, V1.S4]
		TO_DOUBLES(0)
		EACH(FMLA_2D, 0, 0, 16)
	END(R1, 8, eight, eights)
	SWEEP(R1, ADD_SQUARES)
	TOTAL_D(16)
	FMOVD F16, ret+24(FP)
	RET

TEXT ·widenNEON(SB), NOSPLIT, $0-48
	MOVD dst_base+0(FP), R0
	MOVD x_base+24(FP), R1
	MOVD x_len+32(FP), R2
	LOOP(R2, 8, eight, eights)
		VLD1.P 32(R1), [V0.S4, V1.S4]
		TO_DOUBLES(0)
		VST1.P QUAD0, 64(R0)
	END(R2, 8, eight, eights)
	LOOP(R2, 1, one, ones)
		FMOVS.P 4(R1), F0
		FCVTSD  F0, F0
		FMOVD.P F0, 8(R0)
	END(R2, 1, one, ones)
	RET

TEXT ·accumulateNEON(SB), NOSPLIT, $0-56
	MOVD sums_base+0(FP), R0
	MOVD x_base+24(FP), R1
	MOVD x_len+32(FP), R2
	MOVD weight+48(FP), R3
	VDUP R3, V31.D2
	LOOP(R2, 8, eight, eights)
		VLD1.P 32(R1), [V0.S4, V1.S4]
		VLD1   (R0), QUAD4
		TO_DOUBLES(0)
		WITH(FMUL_2D, 31, 0, 0)
		EACH(FADD_2D, 0, 4, 4)
		VST1.P QUAD4, 64(R0)
	END(R2, 8, eight, eights)
	LOOP(R2, 1, one, ones)
		FMOVS.P 4(R1), F0
		FMOVD   (R0), F4
		FCVTSD  F0, F0
		FMULD   F31, F0
		FADDD   F0, F4
		FMOVD.P F4, 8(R0)
	END(R2, 1, one, ones)
	RET

#define MAX_ABS(MOVE, size) MOVE.P size(R0), F0; FABS_4S(0, 0); FMAX_4S(0, 16, 16)

TEXT ·maxAbsNEON(SB), NOSPLIT, $0-28
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R1
	CLEAR(16)
	LOOP(R1, 16, quad, quads)
		VLD1.P 64(R0), QUAD0
		MAP(FABS_4S, 0, 0)
		EACH(FMAX_4S, 0, 16, 16)
	END(R1, 16, quad, quads)
	SWEEP(R1, MAX_ABS)
	FOLD(FMAX_4S, 16, 16)
	FMAXV_S(16, 16)
	FMOVS F16, ret+24(FP)
	RET

TEXT ·roundNEON(SB), NOSPLIT, $0-68
	MOVD dst_base+0(FP), R0
	MOVD x_base+24(FP), R1
	MOVD x_len+32(FP), R2
	SPLAT(factor+48(FP), V31)
	SPLAT($0xc3000000, V30) // -128
	SPLAT($0x42fe0000, V29) // 127
	CLEAR(16); CLEAR(20); CLEAR(24)
	LOOP(R2, 16, quad, quads)
		VLD1.P 64(R1), QUAD0
		WITH(FMUL_4S, 31, 0, 0)
		WITH(FMAX_4S, 30, 0, 4)
		WITH(FMIN_4S, 29, 4, 4)
		MAP(FCVTNS_4S, 4, 4)
		NARROW(4, 8)
		FMOVQ.P F8, 16(R0)
		MAP(SCVTF_4S, 4, 4)
		EACH(FADD_4S, 4, 16, 16)
		EACH(FMLA_4S, 4, 4, 20)
		EACH(FSUB_4S, 4, 0, 0)
		EACH(FMLA_4S, 0, 0, 24)
	END(R2, 16, quad, quads)
	TOTAL_S(16); TOTAL_S(20); TOTAL_S(24)
	FMOVS F16, sum+56(FP)
	FMOVS F20, squares+60(FP)
	FMOVS F24, lost+64(FP)
	RET

TEXT ·addScaledNEON(SB), NOSPLIT, $0-52
	MOVD sum_base+0(FP), R0
	MOVD x_base+24(FP), R1
	MOVD x_len+32(FP), R2
	SPLAT(scale+48(FP), V31)
	LOOP(R2, 16, quad, quads)
		FMOVQ.P 16(R1), F0
		VLD1    (R0), QUAD4
		FROM_BYTES(0)
		WITH(FMUL_4S, 31, 0, 0)
		EACH(FADD_4S, 0, 4, 4)
		VST1.P  QUAD4, 64(R0)
	END(R2, 16, quad, quads)
	RET
