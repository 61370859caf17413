// Package hopfield restores stored patterns from partial or noisy cues.
//
// With the [Hebb] rule, a [Network] is the binary memory of Hopfield 1982,
// "Neural networks and physical systems with emergent collective computational
// abilities". Storing patterns x, read as ±1, sets the weights
//
//	T_ij = Σ xᵢxⱼ,  T_ii = 0
//
// In recall, a unit picked at random turns on if its field Σ T_ij Vⱼ is above
// its threshold Uᵢ, turns off if it is below, and stays if they are equal. Each
// flip lowers the energy
//
//	E = −½ Σ T_ij VᵢVⱼ + Σ UᵢVᵢ
//
// so the state V always comes to rest. Each other [Rule] changes the weights or
// the energy, and holds more. The default keeps every pattern stable.
//
// Patterns and cues are written as 0 and 1, or as −1 and 1, whatever [States]
// the dynamics use, and an answer is written as its cue was. NaN in a cue means
// unknown. Weights and fields are float32, so those of Hebb's rule are exact up
// to 2²⁴.
//
// [Update] and [Blend] are one step of the modern network, for real values. They
// keep no state, and are safe for concurrent use.
package hopfield
