"""A cart is a dict from a product's name to its price in cents and its quantity."""

MOST_OF_ONE = 10
COUPONS = {"WELCOME": 10}


def add(cart, product, price, quantity=1):
    quantity += cart.get(product, (price, 0))[1]
    if quantity > MOST_OF_ONE:
        raise ValueError(f"at most {MOST_OF_ONE} of one product")
    cart[product] = (price, quantity)


def total(cart, coupon=None):
    cents = sum(price * quantity for price, quantity in cart.values())
    return cents * (100 - COUPONS.get(coupon, 0)) // 100
