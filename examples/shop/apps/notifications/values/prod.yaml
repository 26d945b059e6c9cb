channels: [email, sms]
