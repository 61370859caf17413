// Package hopfield restores stored patterns from partial or noisy cues.
//
// A [Network] is the binary memory of Hopfield 1982, "Neural networks and
// physical systems with emergent collective computational abilities". Storing
// patterns x, read as ±1, sets the weights
//
//	T_ij = Σ xᵢxⱼ,  T_ii = 0
//
// In recall, a unit picked at random turns on if its field Σ T_ij Vⱼ is above
// its threshold Uᵢ, turns off if it is below, and stays if they are equal. Each
// flip lowers the energy
//
//	E = −½ Σ T_ij VᵢVⱼ + Σ UᵢVᵢ
//
// so the state V always comes to rest. With ±1 states, N units hold about
// 0.14·N random patterns, and far fewer that resemble each other.
//
// [Update] and [Blend] are the modern network, for real values. They keep no
// state, and are safe for concurrent use.
package hopfield
