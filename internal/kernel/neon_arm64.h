// Macros for the NEON tier.
//
// Go's assembler lacks most vector arithmetic, so it is encoded here. Each name is Arm's, with the
// shape of the result. Operands are numbers of V registers in Go's order: OP(m, n, d) sets d = n op m.

#include "textflag.h"

#define UNARY(bits, n, d) WORD $((bits) | (n)<<5 | (d))
#define BINARY(bits, m, n, d) UNARY((bits) | (m)<<16, n, d)
#define BY_LANE(bits, m, lane, n, d) BINARY((bits) | ((lane)&1)<<21 | ((lane)>>1)<<11, m, n, d)

#define ADD_4S(m, n, d) BINARY(0x4ea08400, m, n, d)
#define AND_16B(m, n, d) BINARY(0x4e201c00, m, n, d)
#define CMTST_4S(m, n, d) BINARY(0x4ea08c00, m, n, d)
#define EOR_16B(m, n, d) BINARY(0x6e201c00, m, n, d)
#define FADD_2D(m, n, d) BINARY(0x4e60d400, m, n, d)
#define FADD_4S(m, n, d) BINARY(0x4e20d400, m, n, d)
#define FADDP_2D(m, n, d) BINARY(0x6e60d400, m, n, d)
#define FADDP_4S(m, n, d) BINARY(0x6e20d400, m, n, d)
#define FCMEQ_4S(m, n, d) BINARY(0x4e20e400, m, n, d)
#define FCMGE_4S(m, n, d) BINARY(0x6e20e400, m, n, d)
#define FCMGT_4S(m, n, d) BINARY(0x6ea0e400, m, n, d)
#define FCMLE_4S(m, n, d) FCMGE_4S(n, m, d)
#define FMAX_4S(m, n, d) BINARY(0x4e20f400, m, n, d)
#define FMIN_4S(m, n, d) BINARY(0x4ea0f400, m, n, d)
#define FMLA_2D(m, n, d) BINARY(0x4e60cc00, m, n, d)
#define FMLA_4S(m, n, d) BINARY(0x4e20cc00, m, n, d)
#define FMLS_2D(m, n, d) BINARY(0x4ee0cc00, m, n, d)
#define FMLS_4S(m, n, d) BINARY(0x4ea0cc00, m, n, d)
#define FMUL_2D(m, n, d) BINARY(0x6e60dc00, m, n, d)
#define FMUL_4S(m, n, d) BINARY(0x6e20dc00, m, n, d)
#define FSUB_4S(m, n, d) BINARY(0x4ea0d400, m, n, d)
#define MUL_4S(m, n, d) BINARY(0x4ea09c00, m, n, d)
#define ORR_16B(m, n, d) BINARY(0x4ea01c00, m, n, d)
#define SUB_4S(m, n, d) BINARY(0x6ea08400, m, n, d)
#define TBL_16B(m, n, d) BINARY(0x4e000000, m, n, d)
#define TRN1_2D(m, n, d) BINARY(0x4ec02800, m, n, d)
#define TRN1_4S(m, n, d) BINARY(0x4e802800, m, n, d)
#define TRN2_2D(m, n, d) BINARY(0x4ec06800, m, n, d)
#define TRN2_4S(m, n, d) BINARY(0x4e806800, m, n, d)
#define UADDW_8H(m, n, d) BINARY(0x2e201000, m, n, d)
#define UADDW2_8H(m, n, d) BINARY(0x6e201000, m, n, d)
#define UDOT_4S(m, n, d) BINARY(0x6e809400, m, n, d)
#define UZP1_16B(m, n, d) BINARY(0x4e001800, m, n, d)
#define UZP1_8H(m, n, d) BINARY(0x4e401800, m, n, d)

#define FMLA_4S_LANE(m, lane, n, d) BY_LANE(0x4f801000, m, lane, n, d)
#define SDOT_4S_LANE(m, lane, n, d) BY_LANE(0x4f80e000, m, lane, n, d)

#define CNT_16B(n, d) UNARY(0x4e205800, n, d)
#define FABS_4S(n, d) UNARY(0x4ea0f800, n, d)
#define FCVTL_2D(n, d) UNARY(0x0e617800, n, d)
#define FCVTL2_2D(n, d) UNARY(0x4e617800, n, d)
#define FCVTNS_4S(n, d) UNARY(0x4e21a800, n, d)
#define FMAXV_S(n, d) UNARY(0x6e30f800, n, d)
#define FMINV_S(n, d) UNARY(0x6eb0f800, n, d)
#define FNEG_4S(n, d) UNARY(0x6ea0f800, n, d)
#define MOV_16B(n, d) ORR_16B(n, n, d)
#define SCVTF_4S(n, d) UNARY(0x4e21d800, n, d)
#define SXTL_4S(n, d) UNARY(0x0f10a400, n, d)
#define SXTL2_4S(n, d) UNARY(0x4f10a400, n, d)
#define SXTL_8H(n, d) UNARY(0x0f08a400, n, d)
#define SXTL2_8H(n, d) UNARY(0x4f08a400, n, d)

#define SHL_4S(count, n, d) BINARY(0x4f205400, count, n, d)
#define USHR_16B(count, n, d) BINARY(0x6f000400, 16-(count), n, d)
#define USHR_4S(count, n, d) BINARY(0x6f000400, 64-(count), n, d)
#define ZERO(d) UNARY(0x6f00e400, 0, d)

// A quad is four registers in a row, which hold Lanes values. It is named by the first.
#define QUAD0 [V0.S4, V1.S4, V2.S4, V3.S4]
#define QUAD4 [V4.S4, V5.S4, V6.S4, V7.S4]
#define QUAD8 [V8.S4, V9.S4, V10.S4, V11.S4]
#define QUAD16 [V16.S4, V17.S4, V18.S4, V19.S4]
#define QUAD20 [V20.S4, V21.S4, V22.S4, V23.S4]
#define QUAD24 [V24.S4, V25.S4, V26.S4, V27.S4]
#define QUAD28 [V28.S4, V29.S4, V30.S4, V31.S4]

// MAP and EACH apply an instruction to quads. WITH and WITH_LANE keep m the same throughout.
#define MAP(OP, n, d) OP(n, d); OP(n+1, d+1); OP(n+2, d+2); OP(n+3, d+3)
#define EACH(OP, m, n, d) OP(m, n, d); OP(m+1, n+1, d+1); OP(m+2, n+2, d+2); OP(m+3, n+3, d+3)
#define WITH(OP, m, n, d) OP(m, n, d); OP(m, n+1, d+1); OP(m, n+2, d+2); OP(m, n+3, d+3)
#define WITH_LANE(OP, m, lane, n, d) OP(m, lane, n, d); OP(m, lane, n+1, d+1); OP(m, lane, n+2, d+2); OP(m, lane, n+3, d+3)
#define CLEAR(d) ZERO(d); ZERO(d+1); ZERO(d+2); ZERO(d+3)
#define FILL(n, d) MOV_16B(n, d); MOV_16B(n, d+1); MOV_16B(n, d+2); MOV_16B(n, d+3)

// FOLD combines quad n into register d, and spoils d+1.
#define FOLD(OP, n, d) OP(n+1, n, d); OP(n+3, n+2, d+1); OP(d+1, d, d)

// TOTAL_S and TOTAL_D add up a quad into its first lane.
#define TOTAL_S(n) FOLD(FADD_4S, n, n); FADDP_4S(n, n, n); FADDP_4S(n, n, n)
#define TOTAL_D(n) FOLD(FADD_2D, n, n); FADDP_2D(n, n, n)

// NARROW keeps the low byte of each lane of quad n, in register d, and spoils d+1.
#define NARROW(n, d) UZP1_8H(n+1, n, d); UZP1_8H(n+3, n+2, d+1); UZP1_16B(d+1, d, d)

// FROM_BYTES turns the 16 int8 values in register n into float32 values in quad n.
#define FROM_BYTES(n) \
	SXTL2_8H(n, n+2); SXTL_8H(n, n); \
	SXTL2_4S(n+2, n+3); SXTL_4S(n+2, n+2); SXTL2_4S(n, n+1); SXTL_4S(n, n); \
	MAP(SCVTF_4S, n, n)

// TO_DOUBLES turns the float32 values in registers n and n+1 into float64 values in quad n.
#define TO_DOUBLES(n) FCVTL2_2D(n+1, n+3); FCVTL_2D(n+1, n+2); FCVTL2_2D(n, n+1); FCVTL_2D(n, n)

// TRANSPOSE transposes quad n into quad d, which may be the same, and spoils quad spare.
#define TRANSPOSE(n, spare, d) \
	TRN1_4S(n+1, n, spare); TRN2_4S(n+1, n, spare+1); TRN1_4S(n+3, n+2, spare+2); TRN2_4S(n+3, n+2, spare+3); \
	TRN1_2D(spare+2, spare, d); TRN1_2D(spare+3, spare+1, d+1); TRN2_2D(spare+2, spare, d+2); TRN2_2D(spare+3, spare+1, d+3)

// STORE_BITS stores at to, and steps over, a bit for each lane of the masks in quad 0, which it
// spoils. V31 holds what BIT_VALUES put there.
#define BIT_VALUES VMOVQ $0x8040201008040201, $0x8040201008040201, V31
#define STORE_BITS(to) \
	NARROW(0, 0); \
	AND_16B(31, 0, 0); \
	VADDP  V0.B16, V0.B16, V0.B16; \
	VADDP  V0.B16, V0.B16, V0.B16; \
	VADDP  V0.B16, V0.B16, V0.B16; \
	VST1.P V0.H[0], 2(to)

// SPLAT fills register to with a 32-bit constant or parameter, and spoils R26.
#define SPLAT(from, to) MOVW from, R26; VDUP R26, to.S4

// LOOP and END enclose code that runs, and takes step from count, while count is at least step.
#define LOOP(count, step, top, end) CMP $(step), count; BLT end; top:
#define END(count, step, top, end) SUB $(step), count; CMP $(step), count; BGE top; end:

// SWEEP runs BODY(MOVE, size) over count float32 values: four at a time, and then one at a time with
// zeros in the other lanes. MOVE loads or stores that many, which take size bytes.
#define SWEEP(count, BODY) \
	LOOP(count, 4, four, fours); BODY(FMOVQ, 16); END(count, 4, four, fours) \
	LOOP(count, 1, one, ones); BODY(FMOVS, 4); END(count, 1, one, ones)

// GATHER starts a loop over the R1 row numbers at R0, for rows of R3 bytes at R2, and prefetches R4
// rows in front. Each pass has the row's address in R6 and its number in R7, and ends with a branch
// to next. After the last it branches to done. It keeps R0 to R5 for itself.
// GATHER_WITH is given the code that prefetches the row at R6, which may spoil R6 and R7.
#define GATHER GATHER_WITH(FETCH_ROW)
#define FETCH_ROW ADD R3, R6, R7; AND $~63, R6; fetch: PRFM (R6), PLDL1KEEP; ADD $64, R6; CMP R7, R6; BLO fetch
#define GATHER_WITH(FETCH) \
	ADD     R1<<2, R0, R1; \
	MOVD    R0, R5; \
next: \
	CMP     R1, R5; \
	BEQ     fetched; \
	MOVWU.P 4(R5), R7; \
	MADD    R3, R2, R7, R6; \
	FETCH; \
fetched: \
	SUBS    $1, R4; \
	BGE     next; \
	CMP     R1, R0; \
	BEQ     done; \
	MOVWU.P 4(R0), R7; \
	MADD    R3, R2, R7, R6

// IF_NONE branches to label if no mask in quad n is set, and spoils V14, V15 and R26.
#define IF_NONE(n, label) \
	FOLD(ORR_16B, n, 14); \
	VADDP V14.S4, V14.S4, V14.S4; \
	FMOVD F14, R26; \
	CBZ   R26, label

// APPEND stores at R20 and R21, and steps over, the keys in quad 0 and ids in quad 4 whose masks in
// quad 8 are set. It may write a whole quad to each, and spoils V14, V15, R25 and R26.
// BEGIN_APPEND prepares R22 and V31. The masked lanes of V31 add up to the offset of their shuffle
// in packLanes, plus 256 times the bytes that they take.
#define BEGIN_APPEND MOVD $·packLanes(SB), R22; VMOVQ $0x0000042000000410, $0x0000048000000440, V31
#define APPEND APPEND_FOUR(0); APPEND_FOUR(1); APPEND_FOUR(2); APPEND_FOUR(3)
#define APPEND_FOUR(i) \
	AND_16B(31, 8+i, 14); \
	VADDV V14.S4, V14; \
	FMOVS F14, R26; \
	ADD   R26.UXTB, R22, R25; \
	FMOVQ (R25), F15; \
	TBL_16B(15, i, 14); \
	TBL_16B(15, 4+i, 15); \
	FMOVQ F14, (R20); \
	FMOVQ F15, (R21); \
	ADD   R26>>8, R20; \
	ADD   R26>>8, R21
