// The closed economies: all output is consumed, and money is supplied on demand.

var m_growth (long_name='growth of the money stock');
parameters eta (long_name='interest semi-elasticity of money demand');
eta = 3.77;

model(linear);
  c = y;
  r_real = i - pi(+1);
  [name='money demand'] m_growth - pi = diff(y) - eta*diff(i);
end;
