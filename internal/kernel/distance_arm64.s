#include "neon_arm64.h"

// FLOAT_ROW runs BODY over the row at R6, with its values in quad 0, those of the query at R10 in
// quad 4 and those of known at R11 in quad 8: eight at a time, then one at a time among zeros.
#define FLOAT_ROW(BODY) \
	MOVD R10, R12; MOVD R11, R13; MOVD R3, R14; \
	LOOP(R14, 32, eight, eights); \
		VLD1.P 32(R6), [V0.S4, V1.S4]; VLD1.P 64(R12), QUAD4; VLD1.P 64(R13), QUAD8; \
		TO_DOUBLES(0); \
		BODY(EACH); \
	END(R14, 32, eight, eights) \
	LOOP(R14, 4, one, ones); \
		FMOVS.P 4(R6), F0; FMOVD.P 8(R12), F4; FMOVD.P 8(R13), F8; \
		FCVTSD F0, F0; \
		BODY(FIRST); \
	END(R14, 4, one, ones)

#define FIRST(OP, m, n, d) OP(m, n, d)
#define ADD_GAPS(ON) ON(FMLS_2D, 8, 0, 4); ON(FMLA_2D, 4, 4, 16)
#define ADD_PRODUCTS(ON) ON(FMUL_2D, 8, 0, 0); ON(FMLA_2D, 4, 0, 16); ON(FMLA_2D, 0, 0, 20)

TEXT ·distancesNEON(SB), NOSPLIT, $0-136
	MOVD out_base+0(FP), R8
	MOVD query_base+24(FP), R10
	MOVD known_base+48(FP), R11
	MOVD rows_base+72(FP), R2
	MOVD dim+96(FP), R3
	MOVD which_base+104(FP), R0
	MOVD which_len+112(FP), R1
	MOVD ahead+128(FP), R4
	LSL  $2, R3
	GATHER
		CLEAR(16)
		FLOAT_ROW(ADD_GAPS)
		TOTAL_D(16)
		FMOVD.P F16, 8(R8)
		B       next

done:
	RET

TEXT ·productsNEON(SB), NOSPLIT, $0-160
	MOVD dots_base+0(FP), R8
	MOVD squares_base+24(FP), R9
	MOVD query_base+48(FP), R10
	MOVD known_base+72(FP), R11
	MOVD rows_base+96(FP), R2
	MOVD dim+120(FP), R3
	MOVD which_base+128(FP), R0
	MOVD which_len+136(FP), R1
	MOVD ahead+152(FP), R4
	LSL  $2, R3
	GATHER
		CLEAR(16); CLEAR(20)
		FLOAT_ROW(ADD_PRODUCTS)
		TOTAL_D(16); TOTAL_D(20)
		FMOVD.P F16, 8(R8)
		FMOVD.P F20, 8(R9)
		B       next

done:
	RET

TEXT ·byteDistancesNEON(SB), NOSPLIT, $0-128
	MOVD out_base+0(FP), R8
	MOVD query_len+32(FP), R3
	MOVD rows_base+72(FP), R2
	MOVD which_base+96(FP), R0
	MOVD which_len+104(FP), R1
	MOVD ahead+120(FP), R4
	GATHER
		MOVD query_base+24(FP), R10
		MOVD steps_base+48(FP), R11
		MOVD R3, R12
		CLEAR(16)
		LOOP(R12, 16, quad, quads)
			FMOVQ.P 16(R6), F0
			VLD1.P  64(R10), QUAD4
			VLD1.P  64(R11), QUAD8
			FROM_BYTES(0)
			EACH(FMLS_4S, 8, 0, 4)
			EACH(FMLA_4S, 4, 4, 16)
		END(R12, 16, quad, quads)
		TOTAL_S(16)
		FMOVS.P F16, 4(R8)
		B       next

done:
	RET

TEXT ·byteDotsNEON(SB), NOSPLIT, $0-104
	MOVD out_base+0(FP), R8
	MOVD query_len+32(FP), R3
	MOVD rows_base+48(FP), R2
	MOVD which_base+72(FP), R0
	MOVD which_len+80(FP), R1
	MOVD ahead+96(FP), R4
	GATHER
		MOVD query_base+24(FP), R10
		MOVD R3, R12
		CLEAR(16)
		LOOP(R12, 16, quad, quads)
			FMOVQ.P 16(R6), F0
			VLD1.P  64(R10), QUAD4
			FROM_BYTES(0)
			EACH(FMLA_4S, 4, 0, 16)
		END(R12, 16, quad, quads)
		TOTAL_S(16)
		FMOVS.P F16, 4(R8)
		B       next

done:
	RET
