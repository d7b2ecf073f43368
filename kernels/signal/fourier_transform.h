// The discrete Fourier transform of one line of numbers.
#pragma once

#include <complex>
#include <vector>

#include <unsupported/Eigen/FFT>

namespace sluice::internal {

// It keeps tables from one line to the next, so each thread needs its own.
class FourierTransform {
 public:
  using Line = std::vector<std::complex<double>>;

  void Apply(Line& line, bool is_inverse) {
    if (line.size() < 2) return;  // Eigen cannot take these.
    if (is_inverse) {
      fft_.inv(result_, line);
    } else {
      fft_.fwd(result_, line);
    }
    line.swap(result_);
  }

 private:
  Eigen::FFT<double> fft_;
  Line result_;
};

}  // namespace sluice::internal
