"""The gradient of sum((W2 * tanh(W1 * X) - y)^2) by W1, as one program of four small products."""

import torch

import warpfold

SOURCE = """
!w1 = tensor<4096x13xf32>
!w2 = tensor<2x4096xf32>
!x = tensor<13x178xf32>
!y = tensor<2x178xf32>
!hidden = tensor<4096x178xf32>
#mk = affine_map<(m, n, k) -> (m, k)>
#km = affine_map<(m, n, k) -> (k, m)>
#kn = affine_map<(m, n, k) -> (k, n)>
#nk = affine_map<(m, n, k) -> (n, k)>
#mn = affine_map<(m, n, k) -> (m, n)>

func.func @gradient(%w1: !w1, %w2: !w2, %x: !x, %y: !y) -> !w1 {
  %no_hidden = arith.constant dense<0.0> : !hidden
  %no_gradient = arith.constant dense<0.0> : !w1
  %one = arith.constant dense<1.0> : !hidden

  %sums = linalg.matmul ins(%w1, %x : !w1, !x) outs(%no_hidden : !hidden) -> !hidden
  %hidden = math.tanh %sums : !hidden
  %minus_y = arith.negf %y : !y
  %error = linalg.matmul ins(%w2, %hidden : !w2, !hidden) outs(%minus_y : !y) -> !y

  %by_output = arith.addf %error, %error : !y
  %by_hidden = linalg.matmul indexing_maps = [#km, #kn, #mn]
      ins(%w2, %by_output : !w2, !y) outs(%no_hidden : !hidden) -> !hidden
  %squares = arith.mulf %hidden, %hidden : !hidden
  %slopes = arith.subf %one, %squares : !hidden
  %by_sums = arith.mulf %by_hidden, %slopes : !hidden
  %by_w1 = linalg.matmul indexing_maps = [#mk, #nk, #mn]
      ins(%by_sums, %x : !hidden, !x) outs(%no_gradient : !w1) -> !w1
  return %by_w1 : !w1
}
"""


def make_inputs(device: str) -> list[torch.Tensor]:
    shapes = [(4096, 13), (2, 4096), (13, 178), (2, 178)]
    return [torch.randn(shape, device=device) * 0.3 for shape in shapes]


def check(gradient: torch.Tensor, inputs: list[torch.Tensor]) -> None:
    w1, w2, x, y = (tensor.double().requires_grad_() for tensor in inputs)
    (wanted,) = torch.autograd.grad(((w2 @ torch.tanh(w1 @ x) - y) ** 2).sum(), w1)
    torch.testing.assert_close(gradient, wanted.float(), rtol=1e-4, atol=1e-3)


if __name__ == "__main__":
    compiled = warpfold.compile(SOURCE)
    arguments = make_inputs("cuda" if torch.cuda.is_available() else "cpu")
    check(compiled(*arguments), arguments)
    print(compiled.explain())
    print("The gradient matches autograd's.")
