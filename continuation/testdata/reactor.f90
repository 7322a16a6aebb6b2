! The stirred reactor of auto_test.go, in the form that AUTO-07p calls.
subroutine func(ndim, u, icp, par, ijac, f, dfdu, dfdp)
  integer :: ndim, icp(*), ijac
  double precision :: u(ndim), par(*), f(ndim), dfdu(ndim, *), dfdp(ndim, *), reaction
  reaction = par(1) * (1 - u(1)) * exp(u(2))
  f(1) = reaction - u(1)
  f(2) = 14 * reaction - 3 * u(2)
end subroutine

subroutine stpnt(ndim, u, par, t)
  integer :: ndim
  double precision :: u(ndim), par(*), t
  u = 0
  par(1) = 0
end subroutine

subroutine bcnd
end subroutine
subroutine icnd
end subroutine
subroutine fopt
end subroutine
subroutine pvls
end subroutine
