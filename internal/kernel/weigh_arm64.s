#include "neon_arm64.h"

#define ADD_WEIGHTED(sums) VLD1.P 64(R5), QUAD0; WITH(FMUL_4S, 4, 0, 0); EACH(FADD_4S, 0, sums, sums)

// Half a span of cells at a time keep their sums in quads 16 to 28.
TEXT ·projectWeightedNEON(SB), NOSPLIT, $0-72
	MOVD out_base+0(FP), R0
	MOVD out_len+8(FP), R1
	MOVD weights_base+24(FP), R2
	MOVD x_len+56(FP), R3
	LOOP(R1, 128, span, spans)
		MOVD $2, R4
		MOVD R2, R8
		LOOP(R4, 1, half, halves)
			MOVD R8, R5
			MOVD x_base+48(FP), R6
			MOVD R3, R7
			CLEAR(16); CLEAR(20); CLEAR(24); CLEAR(28)
			LOOP(R7, 1, input, inputs)
				VLD1R.P 4(R6), [V4.S4]
				ADD_WEIGHTED(16); ADD_WEIGHTED(20); ADD_WEIGHTED(24); ADD_WEIGHTED(28)
				ADD     $256, R5
			END(R7, 1, input, inputs)
			VST1.P QUAD16, 64(R0)
			VST1.P QUAD20, 64(R0)
			VST1.P QUAD24, 64(R0)
			VST1.P QUAD28, 64(R0)
			ADD    $256, R8
		END(R4, 1, half, halves)
		ADD R3<<9, R2
	END(R1, 128, span, spans)
	RET
