// Runs the steps of motion. Each is written once, for one item or pixel.
#pragma once

#include <variant>

#include "kernels/motion/scene.h"

namespace costvol::motion {

/// Each has `count()` items, which are independent.
using Step =
    std::variant<StartTrack, TakeSamples, MakeGuesses, JudgeGuesses, ScoreGuesses, PickGuess,
                 AddEquations, JoinEquations, SolveEquations, ConcludeStep, CountVotes, LabelCells>;

void run(const Cpu& cpu, const Step& step);
void run(const Cuda& cuda, const Step& step);

void write_maps(const Cpu& cpu, const WriteMaps& step);
void write_maps(const Cuda& cuda, const WriteMaps& step);

}  // namespace costvol::motion
